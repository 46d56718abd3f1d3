# frozen_string_literal: true

require_relative "helper"

using Lamina::Operators

class RefinementsTest < LaminaTest
  def test_numbers_on_the_left_where_ruby_does_not_coerce
    x = XND.new([1, 4], dtype: "int8")
    assert_array [2, 16], "2 * int8", 1 << x
    assert_values [[32, 4], [3.0, 0.75], [3.0, 0.75], [0.5, 0.125]],
                  [64 >> x, 3.fdiv(x), 3.0.fdiv(x), 0.5r.fdiv(x)]
    one = 1r
    assert_values [[false, true], [true, true], [false, false], [true, false]],
                  [one < x, one <= x, one > x, one >= x]
  end

  def test_other_operands_are_rubys_as_before
    assert_equal [2**70, 2, 0.75, true, false], [1 << 70, 8 >> 2, 3.fdiv(4), 1r < 2, 1r >= 1.5]
    assert_raises(ArgumentError) { 1r < "a" }
  end
end
