# frozen_string_literal: true

# The functions under the names that XND's gem gives them.
module Gumath
  VERSION = Lamina::VERSION

  Native = Lamina.const_get(:Native)
  Registry = Lamina.const_get(:Registry)
  private_constant :Native, :Registry

  GufuncObject = Lamina::Function

  # For each number type, the widest of its family, in which Gumath.reduce accumulates by default.
  MAXCAST = {
    "int64" => %w[int8 int16 int32], "uint64" => %w[uint8 uint16 uint32],
    "float64" => %w[bfloat16 float16 float32], "complex128" => %w[bcomplex32 complex32 complex64]
  }.flat_map do |widest, others|
    [*others, widest].product(["", "?"]).map do |name, mark|
      [NDT.new(mark + name), NDT.new(mark + widest)]
    end
  end.to_h.freeze

  # Every function of Lamina.
  module Functions
    # Rounds halves away from zero, as XND does. Lamina.round takes them to the even neighbour.
    def self.round(array, dtype: nil, out: nil, cls: nil)
      array = Native.to_array(array)
      Lamina.fuse do
        whole = array.trunc(dtype:)
        next whole.copy(out:, cls:) unless array.dtype.float?

        further = whole + whole.ones_like.copysign(array)
        Lamina.where((array - whole).abs.greater_equal(0.5), further, whole, out:, cls:)
      end
    end

    Registry.follow(self)
  end

  autoload :Examples, "lamina/gumath/examples"

  class << self
    # Combines the elements along some axes with the function +name+ of the module +mod+.
    def reduce(mod, name, array, axes = 0, dtype = nil)
      Lamina.reduce(Registry.find(mod, name), array, axes, dtype)
    end

    def get_max_threads = Lamina.max_threads

    def set_max_threads(limit)
      Lamina.max_threads = limit
    end

    # Registers the C function at the address +ptr+ as a kernel, and returns its function. +tag+ is
    # its form in lamina/kernel.h: element, core or general. Nothing can check the address.
    def unsafe_add_kernel(*positional, **keywords)
      given = %i[name sig tag ptr].first(positional.size).zip(positional).to_h
      add_kernel(*positional.drop(4), **given, **keywords)
    end

    private

    def add_kernel(name:, sig:, tag:, ptr:)
      form = tag.to_s.downcase.to_sym
      unless %i[element core general].include?(form)
        raise ValueError, "the tag is element, core or general, not #{tag.inspect}; " \
                          "kernels for XND's own calling conventions cannot run"
      end

      Native.add_kernel(name.to_s, NDT.new(sig).lossless, form, Integer(ptr))
      Registry.refresh
      Lamina.function(name)
    end
  end
end
