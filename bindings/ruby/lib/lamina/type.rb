# frozen_string_literal: true

# A type of Lamina's type language, such as `10 * ?float64`. Types are immutable.
class NDTypes
  VERSION = Lamina::VERSION

  # What a signature makes of some arguments. +flags+ names the kinds of loop that they allow,
  # +outer_dims+ counts the dimensions that the ellipsis took, and +types+ has the inputs after
  # broadcasting and then the outputs.
  ApplySpec = Struct.new(:flags, :outer_dims, :nin, :nout, :nargs, :types)

  class << self
    # Registers a nominal type for good, and returns it.
    def typedef(name, type) = Native.claim_typedef(name, type)

    # The typedef +name+, as an instance of a concrete type if one is given.
    def instantiate(name, type = nil) = Native.instantiate(name, type)

    # The categorical of these levels, among which nil is NA.
    def categorical(levels) = Native.categorical(levels)

    # The type of a buffer format of PEP 3118.
    def from_format(format) = new(Native.type_from_format(format))

    # The type that #serialize wrote.
    def deserialize(bytes) = new(Native.deserialize_type(bytes))
  end

  # Parses a type. Each list of +offsets+, from the outermost, puts a var dimension around it.
  def initialize(type, offsets = nil)
    adopt(offsets.nil? ? type : with_offsets(type, offsets))
  end

  def abstract? = !concrete?

  # The contiguous type that is left without the first +count+ dimensions.
  def at(count, dtype: nil) = Native.type_at(self, count, dtype)

  # Applies this signature to the types of arguments, and of outputs if they are given.
  def apply(in_types, out: nil)
    ApplySpec.new(*Native.apply(self, in_types, Array(out)))
  end

  alias match? match

  def inspect = "#<#{self.class}:#{object_id}>\n\t#{self}"

  # For YAML, which would otherwise write an empty object.
  def encode_with(coder)
    coder["type"] = lossless
  end

  def init_with(coder) = adopt(coder["type"])

  private

  def initialize_copy(other) = adopt(other)
  def marshal_dump = serialize
  def marshal_load(bytes) = adopt(Native.deserialize_type(bytes))

  def with_offsets(dtype, offsets)
    raise TypeError, "offsets are a list of lists of integers" unless offsets.is_a?(Array)
    if offsets.empty? || offsets.include?([])
      raise ValueError, "offsets need at least one list, and none may be empty"
    end

    offsets.reverse.inject(dtype) { |item, list| Native.var_of(list, item) }
  end
end

NDT = NDTypes
