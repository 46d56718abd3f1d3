# frozen_string_literal: true

require "minitest/autorun"
require "open3"
require "rbconfig"
require "tmpdir"
require "lamina"

# The tests run against an installed gem, with the extension in probe/ on the load path.
class LaminaTest < Minitest::Test
  ROOT = File.expand_path("../../..", __dir__)

  private

  def t(*items) = XND::T.new(*items)

  def assert_array(value, type, array)
    assert_kind_of XND, array
    assert_equal type, array.type.to_s
    assert value.eql?(array.value), "expected #{value.inspect}, not #{array.value.inspect}"
  end

  def assert_values(values, arrays) = assert_equal(values, arrays.map(&:value))

  def assert_fails(exception, message, &)
    assert_match message, assert_raises(exception, &).message
  end

  def assert_close(expected, actual, tolerance = 1e-12)
    expected, actual = [expected, actual.to_a].map { |value| Array(value).flatten }
    assert_equal expected.size, actual.size
    expected.zip(actual) { |one, other| assert_in_delta one, other, tolerance }
  end

  # What a script prints in a process of its own, for tests that change something for good.
  def output_of(script, environment = {})
    paths = $LOAD_PATH.flat_map { |path| ["-I", path.to_s] }
    source = "# encoding: utf-8\n#{script}" # or the locale would decide
    output, status = Open3.capture2e(environment, RbConfig.ruby, "-w", *paths, "-e", source)
    assert_predicate status, :success?, output
    output
  end

  # Ruby's stack may still point to what a test has dropped; a thread's does not, once it has ended.
  def elsewhere(&) = Thread.new(&).value

  def shared_data(name)
    path = File.join(ROOT, "../shared/data", name)
    File.exist?(path) ? path : skip("#{name} is absent")
  end
end
