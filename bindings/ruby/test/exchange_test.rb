# frozen_string_literal: true

require "fiddle"
require_relative "helper"
require "probe"

class ExchangeTest < LaminaTest
  WRITABLE = 1
  STRIDES = 0b1100
  ROW_MAJOR = 0b11100
  COLUMN_MAJOR = 0b101100

  def exporter(bytes, format, item_size, **others)
    fields = { bytes:, format:, item_size:, offset: 0, **others }
    Probe::Exporter.new.tap do |object|
      fields.each { object.instance_variable_set("@#{_1}", _2.is_a?(Array) ? _2.pack("q*") : _2) }
    end
  end

  def test_fiddle_reads_an_array
    Fiddle::MemoryView.export(XND[[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]) do |view|
      assert_equal ["d", [2, 3], [24, 8], 48],
                   [view.format, view.shape, view.strides, view.byte_size]
      assert_equal [6.5, false], [view[1, 2], view.readonly?]
    end
  end

  def test_every_number_type_both_ways
    %w[int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64].product(["", ">"]) do
      x = XND.new([7, _1.start_with?("u") ? 200 : -100], dtype: _2 + _1)
      assert_equal x[1].value, Probe.peek(x, 0, [1]), x.dtype
      assert_equal x.value, XND.from_memory_view(x).value, x.dtype
    end
  end

  def test_structs_are_exported_with_their_padding
    x = XND.new([{ a: 1, b: 2.5, c: 3 }] * 2, dtype: "{a: int8, b: float64, c: int16}")
    assert_equal [1, 2.5, 3], Probe.peek(x, 0, [1])
    assert_equal [t(1, 2.5, 3)] * 2, XND.from_memory_view(x).value
    assert_equal [1.0, 2.0], Probe.peek(XND[1 + 2i], 0, [0])
  end

  def test_an_export_keeps_to_the_flags
    x = Lamina.arange(6).reshape(2, 3)
    asked = [0, STRIDES, ROW_MAJOR, COLUMN_MAJOR, ROW_MAJOR | COLUMN_MAJOR]
    { x => [1, 1, 1, nil, 1], x.transpose => [nil, 3, nil, 3, 3],
      x.flip => [nil, 4, nil, nil, nil] }.each do |view, items|
      assert_equal(items, asked.map { Probe.peek(view, _1, [0, 1]) })
    end
    assert_equal([0, nil], [0, WRITABLE].map { Probe.peek(x.freeze, _1, [0, 0]) })
    [XND[1, nil], XND["a"], XND[[1], []], Lamina.records(a: [1], b: [2])].each do |other|
      assert_nil Probe.peek(other, STRIDES, [0])
    end
  end

  def test_an_import_shares_memory
    bytes = (1..6).to_a.pack("l*")
    x = XND.from_memory_view(exporter(bytes, "l", 4, shape: [2, 3], strides: [-12, 4], offset: 12))
    assert_array [[4, 5, 6], [1, 2, 3]], "2 * 3 * int32", x
    x[1, 0] = 9
    assert_equal 9, bytes.unpack1("l")
    fixed = XND.from_memory_view(exporter(bytes, "l", 4, readonly: true))
    assert_raises(ValueError) { fixed[0] = 1 }
  end

  def test_imports_follow_pack
    %w[c C s S s> S> n v i I l l! L N V q Q> j J f e g d E G].each do |code|
      bytes = [1, 2].pack("#{code}*")
      assert_equal [1, 2], XND.from_memory_view(exporter(bytes, code, bytes.size / 2)).value, code
    end
    assert_equal [t(1, 2, 3)], XND.new(exporter([1, 2, 3].pack("C3"), "C3", 3)).value
    assert_equal [t(1, 2.0)], XND.new(exporter([1, 2].pack("cx7d"), "|cd", 16)).value
  end

  def test_exporters_are_operands
    Fiddle::Pointer.malloc(3, Fiddle::RUBY_FREE).then do |pointer|
      pointer[0, 3] = "\1\2\3"
      assert_array [2, 3, 4], "3 * uint8", Lamina.add(pointer, 1)
    end
    assert_raises(TypeError) { XND.from_memory_view("text") }
  end

  def test_a_view_is_released_after_its_last_user
    settled = -> { GC.start || (XND[1] && Probe.live_views) }
    before = settled.call
    kept = []
    elsewhere do
      kept << XND.from_memory_view(exporter("\1\2".b, nil, 1))[1..]
      assert_raises(ArgumentError, RuntimeError) { XND.from_memory_view(exporter("a".b, "?", 1)) }
      nil
    end
    assert_equal before + 1, settled.call
    assert_equal([2], elsewhere { kept.pop.value })
    assert_equal before, settled.call
  end

  def structs(*sizes) = sizes.map { Fiddle::Pointer.malloc(_1, Fiddle::RUBY_FREE) }

  def test_arrow
    data, schema = structs(80, 72)
    XND[1.5, nil, 2.5].to_arrow(schema:, array: data)
    length, nulls, _offset, _buffers, _children, buffers = data[0, 48].unpack("q6")
    values = Fiddle::Pointer.new(Fiddle::Pointer.new(buffers)[8, 8].unpack1("Q"))
    assert_equal ["g", 3, 1, 2.5], [schema.ptr.to_s, length, nulls, values[16, 8].unpack1("d")]
    assert_array [1.5, nil, 2.5], "3 * ?float64", XND.from_arrow(schema:, array: data.to_i)
    assert_raises(ValueError) { XND.from_arrow(schema:, array: data) }
    assert_raises(TypeError) { XND.from_arrow(schema:, array: "1") }
  end

  def test_arrow_streams
    stream, = structs(40)
    rows = [{ "a" => [1, 2], "b" => "x" }, { "a" => [], "b" => nil }]
    XND.new(rows).to_arrow_stream(stream)
    assert_equal rows, XND.from_arrow_stream(stream).value
  end

  def test_dlpack
    x = XND[[1, 2], [3, 4]]
    XND.from_dlpack(x.transpose.to_dlpack)[0, 1] = 9
    assert_equal [[1, 2], [9, 4]], x.value
    assert_predicate XND.from_dlpack(x.freeze.to_dlpack), :readonly?
    assert_raises(TypeError) { XND["a"].to_dlpack }
  end
end
