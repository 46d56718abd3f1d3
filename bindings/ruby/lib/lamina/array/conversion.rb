# frozen_string_literal: true

# Arrays as Ruby's own values.
class XND
  # The items of #value: of a list, a tuple or a record. A single value is its only item.
  def to_a
    whole = value
    whole.is_a?(Enumerable) ? whole.to_a : [whole]
  end

  # The fields of a record, or a list of pairs. With a block, it is Enumerable's.
  def to_h(&block)
    return super if block

    to_a.to_h { |pair| pair.is_a?(T) ? pair.data : pair }
  end

  def to_f = number.to_f
  def to_i = number.to_i
  def to_c = number.to_c

  # Questions about a single number.
  def zero? = number.zero?
  def positive? = number.positive?
  def negative? = number.negative?
  def finite? = number.finite?
  def nan? = number.rect.any? { |part| part.to_f.nan? }

  # Lets a single integer, such as the result of +argmax+, index an Array.
  def to_int
    integer = number
    integer.is_a?(Integer) ? integer : raise(TypeError, "#{dtype} is not an integer")
  end

  def to_json(...) = value.to_json(...)

  # For YAML, which would otherwise write an empty object.
  def encode_with(coder)
    coder["type"] = Native.pattern(self).lossless
    coder["value"] = value
  end

  def init_with(coder) = adopt(Native.build(coder["value"], coder["type"], nil))

  # The value with each list cut to +limit+ items, the last of which is then XND::Ellipsis.
  def short_value(limit)
    raise ValueError, "the limit cannot be negative" if limit.negative?

    cut(Native.ends(self, [limit, 1].max, 0), limit)
  end

  private

  def number
    raise TypeError, "#{Native.pattern(self)} is not a single number" if ndim.positive?

    case single = value
    when Numeric then single
    when true, false then single ? 1 : 0
    else raise TypeError, "#{single.nil? ? "a missing value" : dtype} is not a number"
    end
  end

  def cut(part, limit)
    case part
    when Hash then part.transform_values { |member| cut(member, limit) }
    when T then part.map { |member| cut(member, limit) }
    when Array then cut_list(part, limit)
    else part
    end
  end

  def cut_list(list, limit)
    items = list.first(limit).map { |item| cut(item, limit) }
    items[-1] = Ellipsis if limit.positive? && list.size >= limit
    items
  end
end
