# frozen_string_literal: true

# Comparing whole arrays.
class XND
  # Whether the values are equal, whatever their layout and number types. Between arrays, a missing
  # value or a NaN equals nothing. Any other object is compared with #value.
  def ==(other)
    return equals?(other) if other.is_a?(XND)
    return false if shape.first && !(other.is_a?(Array) && other.size == size)

    value == other
  end

  # The same as ==, but missing values or NaNs may count as equal to each other.
  def equals?(other, equal_missing: false, equal_nan: false)
    Native.equal(self, Native.to_array(other), false, equal_missing, equal_nan)
  end

  # Whether the values are equal, and their scalar types too.
  def strict_equal(other) = Native.equal(self, other, true, false, false)

  # For Hash keys, +uniq+ and +tally+: strict equality, where missing equals missing.
  def eql?(other)
    equal?(other) || (other.is_a?(XND) && Native.equal(self, other, true, true, false))
  end

  def hash = [XND, ndim > 4 ? ndim : Native.ends(self, 4, 4)].hash

  # Orders single values, for +sort_by+, +minmax+ and their like. Lists have no order.
  def <=>(other)
    if ndim.positive? || (other.is_a?(XND) && other.ndim.positive?)
      raise NotImplementedError, "arrays with dimensions have no order; compare elements with <"
    end

    value <=> (other.is_a?(XND) ? other.value : other)
  end
end
