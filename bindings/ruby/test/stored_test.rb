# frozen_string_literal: true

require "yaml"
require_relative "helper"

# What Lamina 0.1 wrote. Neither the samples nor what is expected of them may ever change.
class StoredTest < LaminaTest
  SAMPLES = File.join(ROOT, "tests/frozen/samples")
  ARRAYS = {
    "float32" => 2.5,
    "2 * 2 * >int16" => [[1, 256], [-3, 4]],
    "2 * {a : ?int64, b : string}" => [{ "a" => 1, "b" => "é" }, { "a" => nil, "b" => "" }],
    "2 * ?var * complex64" => [[2i], nil],
    "2 * [A of int8 | B of bytes]" => [XND::T.new("B", "\xFF".b), XND::T.new("A", 3)]
  }.freeze

  def check(objects)
    *arrays, type, tuple = objects
    assert_equal(ARRAYS, arrays.to_h { [_1.type.to_s, _1.value] })
    assert_equal [NDT.new("N * ?{a: int8 |align=4|}"), XND::T.new(1, "a")], [type, tuple]
  end

  def test_marshal
    objects = Marshal.load(File.binread("#{SAMPLES}/ruby.marshal")) # rubocop:disable Security/MarshalLoad
    check(objects)
    assert_equal "kg", objects.first.instance_variable_get(:@unit)
  end

  def test_yaml
    classes = [XND, XND::T, NDTypes, Complex]
    check(YAML.safe_load_file("#{SAMPLES}/ruby.yaml", permitted_classes: classes))
  end
end
