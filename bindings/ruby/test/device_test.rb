# frozen_string_literal: true

require "fiddle"
require "objspace"
require_relative "helper"

class CpuDeviceTest < LaminaTest
  def test_the_cpu_is_always_there
    x = XND.new([1], device: "cpu")
    assert_equal %w[cpu cpu], [Lamina.devices.first, Lamina.zeros(1, device: :cpu).device]
    assert_same x, x.to_device(:cpu)
    assert_nil Lamina.synchronize
    assert_raises(ValueError) { x.to_device("abacus") }
    assert_raises(Lamina::DeviceError) { XND.empty("int8", device: "cuda:99") }
  end
end

# On a GPU, real or emulated. LAMINA_TEST_GPU says that the emulator is there.
class GpuTest < LaminaTest
  GPU = "cuda:0"

  def setup
    return if Lamina.devices.include?(GPU)

    ENV.key?("LAMINA_TEST_GPU") ? flunk("there is no GPU") : skip("there is no GPU")
  end

  def gpu(value, **options) = XND.new(value, device: GPU, **options)

  def test_moving_and_reading
    x = gpu([[1.5, nil], [], [3.0]])
    assert_equal [GPU, [[1.5, nil], [], [3.0]]], [x.device, x.value]
    assert_same x, x.to_device("cuda")
    assert_equal ["cpu", x.value], [x.to_device("cpu").device, x.to_device("cpu").value]
    assert_equal [GPU, 2.5], [gpu([1.5, 2.5])[1].device, gpu([1.5, 2.5])[1].value]
    assert_match(/value= \[1, 2\]\n\t device= cuda:0\z/, gpu([1, 2]).inspect)
    assert_equal XND[1, 2], gpu([1, 2])
    assert_raises(TypeError) { gpu(["text"]) }
  end

  def test_making_and_writing
    x = XND.empty("4 * int32", device: GPU)
    copy = x.dup
    x[1..2] = [7, 8]
    x[3] = XND.new(9)
    assert_equal [[0, 7, 8, 9], [0] * 4, GPU], [x.value, copy.value, copy.device]
    assert_equal [0, 7, 8, 9], x.to_bytes.unpack("l*")
    assert_equal [GPU, GPU], [XND.new(x).device, XND.new(x, dtype: "int8").device]
    assert_equal x, Marshal.load(Marshal.dump(x))
    assert_raises(FrozenError) { x.freeze[0..][0] = 1 }
  end

  def test_functions
    x = Lamina.arange(5.0, device: GPU)
    y = (2 * x) + 1
    assert_nil Lamina.synchronize(GPU)
    assert_equal [GPU, [1, 3, 5, 7, 9], 25], [y.device, y.value, y.sum.value]
    assert_includes Lamina.function(:add).devices, "cuda"
    assert_fails(ValueError, /cuda:0/) { x + Lamina.arange(5.0) }
  end

  def test_lists_go_where_the_arrays_are
    x = gpu([1, 2])
    results = [x + [10, 20], Lamina.subtract(11..12, x), Lamina.concat([[0], x]),
               x.clip(max: [1, 1]), Lamina.take(x, [1, 0]), Lamina.evaluate("a * x", a: [3, 4], x:),
               Lamina.fuse { (x * 2) + [1, 1] }, Lamina.records(a: [5, 6], b: x)[:a]]
    assert_values [[11, 22], [10, 10], [0, 1, 2], [1, 1], [2, 1], [3, 8], [3, 5], [5, 6]], results
    assert_equal [GPU], results.map(&:device).uniq
  end

  def test_fusion
    x = gpu([1.0, 2.0, 3.0])
    result = Lamina.fuse { ((x * x) + 1).tap { x[0] = 100 } - 1 }
    assert_equal [GPU, [1, 4, 9]], [result.device, result.value]
    on_host = XND[0.0, 0.0, 0.0]
    Lamina.fuse { on_host[] = x * 2 }
    assert_equal [200, 4, 6], on_host.value
  end

  def test_linear_algebra
    matrix = gpu([[4.0, 2.0], [2.0, 10.0]])
    solution = Lamina.fuse { matrix.solve((gpu([4, 11]) * 2).tap { assert_equal GPU, _1.device }) }
    assert_equal GPU, solution.device
    assert_close [1, 2], solution
    assert_close [[2, 0], [1, 3]], matrix.cholesky
    assert_raises(Lamina::LinAlgError) { gpu([[1.0, 2.0], [2.0, 4.0]]).inv }
  end

  def test_fourier_transforms
    spectrum = gpu([1.0, 0.0, -1.0, 0.0]).rfft
    assert_equal GPU, spectrum.device
    assert_close [0, 2, 0], spectrum
    assert_close [1, 0, -1, 0], spectrum.irfft
  end

  def test_iris_covariance
    table = Lamina.read_csv(shared_data("iris.csv"))
    x = Lamina.stack(table.dtype.names.first(4).map { table[_1] }, axis: 1).to_device(GPU)
    centred = x - x.mean(axis: 0)
    covariance = centred.transpose.dot(centred) / 149
    assert_equal GPU, covariance.device
    assert_close [0.6856935, -0.0424340, 1.2743154, 0.5162707], covariance[0], 1e-7
    assert_close x.to_device("cpu").cov(rowvar: false).value, covariance
  end

  def test_the_host_gets_no_view_of_the_memory
    assert_raises(ArgumentError) { Fiddle::MemoryView.new(gpu([1.0])) }
  end

  def test_masks_and_ragged_rows
    x = gpu([[1, 5, nil], [], [7]])
    assert_equal [[12, 0, 14], GPU], [(x * 2).sum(axis: 1).value, x.sum(axis: 1).device]
    y = gpu([3, 1, 2])
    y[y > 2] = 0
    assert_values [[1, 2], [0, 1, 2]], [y[y > 0], y]
  end

  def test_a_full_device_starts_a_collection
    skip "only the emulated GPU can be made small" unless ENV.key?("LAMINA_TEST_GPU")
    never = %w[MALLOC_LIMIT MALLOC_LIMIT_MAX OLDMALLOC_LIMIT OLDMALLOC_LIMIT_MAX]
            .to_h { ["RUBY_GC_#{_1}", (2**33).to_s] }
    output = output_of(<<~RUBY, never.merge("EMULATOR_MEMORY_MB" => "64"))
      require "lamina"
      make = -> { XND.empty("1000000 * float64", device: "cuda") }
      p 30.times.count { make.call }
      begin Array.new(30) { make.call }; rescue NoMemoryError => e then p e.class; end
    RUBY
    assert_equal %w[30 NoMemoryError], output.lines(chomp: true).last(2)
  end

  def test_dropped_arrays_give_their_memory_back
    most = Array.new(60) do
      assert_operator ObjectSpace.memsize_of(XND.empty("1000000 * float64", device: GPU)), :>, 8e6
      Lamina.memory_usage(GPU).in_use
    end.max
    assert_operator most, :<, 240_000_000
  end
end
