# frozen_string_literal: true

require "bigdecimal"
require "json"
require "matrix"
require "yaml"
require_relative "helper"

class ArrayTest < LaminaTest
  Point = Struct.new(:x, :y)

  class Labelled < XND
    attr_accessor :label
  end

  def test_integers_at_every_edge
    signed = [0, (2**62) - 1, 2**62, -2**62, (-2**62) - 1, (2**63) - 1, -2**63]
    assert_array signed, "7 * int64", XND.new(signed)
    assert_array [2**63, (2**64) - 1], "2 * uint64", XND[2**63, (2**64) - 1]
    [2**64, (-2**63) - 1, 10**400].each { |big| assert_raises(Lamina::OverflowError) { XND[big] } }
    assert_equal [2.0**64, -2.0**70], XND.new([2**64, -2**70], dtype: "float64").value
    assert_fails(Lamina::OverflowError, /300.*\[1\]/) { XND.new([1, 300], dtype: "int8") }
  end

  def test_no_finite_number_becomes_infinite
    huge = BigDecimal("1e400")
    capture_io { assert_raises(Lamina::OverflowError) { XND[10r**400] } } # Ruby warns of it too
    [huge, -huge, Complex(huge, 1), Complex(1, huge)].each do |number|
      assert_fails(Lamina::OverflowError, /too large/) { XND[number] }
      assert_fails(Lamina::OverflowError, /too large/) { XND[1.0] * number }
    end
    assert_equal [-INF, Complex(INF, 1)], XND[BigDecimal("-Infinity"), Complex(INF, 1)].value
  end

  def test_long_mixed_lists
    random = Random.new(1)
    list = Array.new(3000) { |i| [[i, i + 0.5, 1e300][i / 700 % 3], nil][random.rand(400) / 399] }
    assert_equal list, XND.new(list).value
  end

  def test_rubys_other_values
    assert_array [0.5, 1.25], "2 * float64", XND[1r / 2, BigDecimal("1.25")]
    assert_array [1, 3, 5], "3 * int64", XND.new((1..5).step(2))
    assert_array [[1, 2], [3, 4]], "2 * 2 * int64", XND.new(Matrix[[1, 2], [3, 4]])
    assert_array ["a"], "1 * string", XND[:a]
    [XND.new(Point.new(1, 2)), XND.new({ x: 1, y: 2 }), XND.new(x: 1, "y" => 2)].each do |record|
      assert_array({ "x" => 1, "y" => 2 }, "{x : int64, y : int64}", record)
    end
    assert_array nil, "?float64", XND.new(nil)
    assert_array [[1.0], [2.0]], "2 * 1 * float32",
                 XND.new([XND.new([1], dtype: "float32"), XND.new([2], dtype: "float32")])
  end

  def test_data_is_a_record
    skip "Data came with Ruby 3.2" if RUBY_VERSION < "3.2"
    assert_array({ "x" => 1 }, "{x : int64}", XND.new(Data.define(:x).new(1)))
  end

  def test_refusals
    assert_fails(TypeError, /cannot hold .* Object/) { XND[Object.new] }
    assert_fails(TypeError, /cannot hold .* Time/) { XND[Time.at(0)] }
    assert_fails(TypeError, /name of a field/) { XND.new({ 1 => 2 }) }
    assert_fails(ValueError, /no end/) { XND.new(1..) }
    assert_fails(ValueError, /256/) { XND.new([].tap { _1 << _1 }) }
    assert_raises(Lamina::MissingFieldError) { XND.new({}, type: "{a: int8}") }
    assert_fails(ArgumentError, /unknown keyword: :dtpe/) { XND.new([1], dtpe: "int8") }
    assert_raises(ArgumentError) { XND.new([1], dtype: "int8", levels: [1]) }
    assert_raises(ArgumentError) { XND.new }
    assert_raises(ValueError) { XND.empty("4294967296 * 4294967296 * int8") }
    assert_raises(NoMemoryError) { XND.empty("#{2**58} * int8") }
    assert_fails(TypeError, /uninitialized/) { XND.allocate + 1 }
    assert_raises(TypeError) { XND[1].send(:initialize, [2]) }
  end

  def test_text
    assert_equal ["k\0", "é", "é", "é"],
                 XND["k\0", "é", "é".encode("UTF-16LE"), "é".encode("ISO-8859-1")].value
    assert_raises(ValueError) { XND["c\xE9"] }
    assert_array ["c\xE9".b], "1 * bytes", XND["c\xE9".b]
    assert_equal ["b", nil], XND.new(%w[b z], levels: ["a", "b", nil]).value
  end

  def test_a_list_that_changes_while_it_is_read
    list = Array.new(100, 1)
    list.unshift(Object.new.tap { _1.define_singleton_method(:to_ary) { list.clear && [7] } })
    assert_equal [[7]], XND.new(list).value
  end

  def test_description
    x = XND.new([[1], [2, 3]])
    assert_equal [[2, nil], 2, 2, nil, "cpu"], [x.shape, x.ndim, x.length, x.strides, x.device]
    assert_equal [8, 16], Lamina.ones([3, 2]).transpose.dup.strides
    assert_raises(TypeError) { XND.new(1).size }
  end

  def test_equality
    x = XND[1, nil]
    refute_equal x, x.dup
    assert x.equals?([1.0, nil], equal_missing: true)
    assert_equal x, [1, nil]
    assert_equal 2, XND[1, 2][1]
    refute XND[1].strict_equal(XND[1.0])
    [nil, "a", [1], 1].each { refute_equal x, _1 }
    assert_equal [2, 1, 2], XND[5, 7, 5, nil, nil].tally.values
  end

  def test_single_values_act_as_numbers
    x = XND[3, 9, 4]
    assert_equal [16.0, 16, Complex(16, 0)], [x.sum.to_f, x.sum.to_i, x.sum.to_c]
    assert_equal(%i[positive? finite?],
                 %i[zero? positive? negative? nan? finite?].select { x.sum.public_send(_1) })
    assert_equal "b", %w[a b c][x.argmax]
    assert_equal "5.33 16", format("%<mean>.2f %<sum>d", mean: x.mean, sum: x.sum)
    [x, XND.new(nil), XND.new("1")].each { |other| assert_raises(TypeError) { other.to_f } }
    assert_raises(TypeError) { x.mean.to_int }
  end

  def test_enumerable
    x = XND[3, 1, 2]
    assert_equal [3, 2], x.select { _1 > 1 }.map(&:value)
    assert_equal [1, 3], x.minmax
    assert_equal [3, 2, 1], x.sort_by(&:-@)
    assert_equal [2, 12, [3, 1]], [x.count { _1 > 1 }, x.sum { _1 * 2 }, x.take(2)]
    assert_equal [3, 3], [x.each.size, x.each_value.size]
    assert_equal [2, [1, 2], [3, 1, 2], []], [x.last, *[2, 9, 0].map { x.last(_1) }]
    assert_nil XND[].last
    assert_includes x, 2
    assert_equal (0...2500).to_a, Lamina.arange(2500).each_value.to_a
    assert_equal({ "a" => 1 }, XND.new(a: 1).to_h)
    assert_equal [[1], [2, 3]], XND[[1], [2, 3]].to_a
    assert_equal [[0], [0]], XND[[1], [2]].each { _1[0] = 0 }.value
  end

  def test_questions_ask_about_the_elements
    { [] => %i[all? none?], [0, 1] => %i[any? one?], [[1, 1]] => %i[all? any?],
      [false, nil] => %i[none?] }.each do |list, true_ones|
      assert_equal(true_ones, %i[all? any? none? one?].select { XND.new(list).public_send(_1) })
    end
    assert(XND[0, 1].all? { _1 < 2 })
  end

  def test_marshal
    x = Labelled.new([{ "a" => [1, nil], "b" => "text" }, { "a" => [], "b" => "x" * 40 }])
    x.label = :birds
    copy, again = Marshal.load(Marshal.dump([x, x]))
    assert_same copy, again
    assert_equal [Labelled, :birds, x.value], [copy.class, copy.label, copy.value]
    copy[0, "b"] = "changed"
    assert_instance_of Labelled, Labelled.deserialize(x.serialize)
    assert_raises(ValueError) { XND.deserialize(x.serialize[0..-9]) }
  end

  def test_yaml
    x = XND.new([[t(1, "a"), t(nil, "b")], []], dtype: "(?int8, string)")
    copy, type = YAML.unsafe_load(YAML.dump([x, x.type]))
    assert_equal [x.type, x.value, x.type], [copy.type, copy.value, type]
  end

  def test_subclasses_last
    x = Labelled[1, 2]
    [x[0], x + 1, 1 + x, x.dup, x.sum, Labelled.empty("int8")].each do
      assert_instance_of Labelled, _1
    end
  end

  def test_frozen_arrays_refuse_writes
    [XND[1.0, 2.0].freeze, XND[1.0, 2.0].clone(freeze: true)].each do |x|
      [x, x[0..], x.reshape(2), x.flip].each do |view|
        assert_raises(FrozenError) { view[0] = 5 }
        assert_raises(FrozenError) { view[view > 0] = 5 }
        assert_raises(FrozenError) { Lamina.add(x, 1, out: view) }
      end
      assert_raises(ValueError) { x.flatten[0] = 5 }
      [x.dup, x + 0, x[[0, 1]]].each { _1[0] = 5 }
      assert_equal [1.0, 2.0], x.value
    end
  end

  def test_bytes
    x = XND.from_bytes([1, 2, 3, 4].pack("s>*"), "2 * 2 * >int16")
    assert_equal [[1, 2], [3, 4]], x.value
    assert_equal [1, 3, 2, 4], x.transpose.to_bytes.unpack("s>*")
    assert_fails(ValueError, /takes 8 bytes, not 3/) { XND.from_bytes("abc", "int64") }
    [XND[1, nil], XND["a"], XND[[1], []]].each { |y| assert_raises(TypeError) { y.to_bytes } }
    assert_raises(TypeError) { XND.from_bytes("\0" * 16, "string") }
  end

  def test_printing
    assert_equal "[0, 1, 2, ..., 997, 998, 999]", Lamina.arange(1000).to_s
    assert_equal (0...99).to_a.inspect, Lamina.arange(99).to_s
    assert_equal %w[text 2.5 nil], [XND.new("text"), XND.new(2.5), XND.new(nil)].map(&:to_s)
    assert_operator Lamina.broadcast_to(0, [2] * 40).inspect.size, :<, 100_000
    assert_match(/name +mass/, XND[{ name: "a", mass: 1 }].preview)
    assert_includes XND["<b>"].to_html, "&lt;b&gt;"
    assert_equal '[[[1,"a"]]]', JSON.generate([XND[t(1, "a")]])
  end
end
