# frozen_string_literal: true

# Arrow's pair of structs. They go by name, since libraries differ on their order and nothing can
# tell one address from the other.
class XND
  # Takes over an ArrowArray, even if it raises. The ArrowSchema stays the caller's.
  def self.from_arrow(schema:, array:) = Native.from_arrow(self, schema, array)

  # Fills in an ArrowSchema and an ArrowArray, which the caller then releases.
  def to_arrow(schema:, array:) = Native.to_arrow(self, schema, array)
end
