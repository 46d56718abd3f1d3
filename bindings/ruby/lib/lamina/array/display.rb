# frozen_string_literal: true

# Printing. A large array loses the middles of its lists, so that this takes little time.
class XND
  def inspect
    lines = ["#<#{self.class}:#{object_id}>", "type= #{shown_type}", "value= #{shown_value}"]
    lines << "device= #{device}" unless device == "cpu"
    lines.join("\n\t ")
  end

  # The value alone. A single string is just its text.
  def to_s
    text = ndim.zero? && dtype.scalar? && value
    text.is_a?(String) ? text : shown_value
  end

  # The type and the first and last rows, as an aligned table where the data are one.
  def preview = Native.preview(self, false)

  # The same as HTML, which IRuby's notebooks show.
  def to_html = Native.preview(self, true)

  private

  def shown_type = shape.all? && dtype.concrete? ? type : Native.pattern(self)

  def shown_value
    is_small = shape.inject(1) { |count, extent| count * (extent || 4).clamp(1..) } <= 100
    return Native.ends(self, shown_edge, shown_edge).inspect if is_small

    # With many dimensions, three items from each end are still too many.
    ndim > 4 ? Native.print(self) : Native.ends(self, 3, 3).inspect
  end

  # Enough for the fixed dimensions of a small array. Its ragged lists may be of any length.
  def shown_edge = [*shape.compact, 9].max.succ / 2
end
