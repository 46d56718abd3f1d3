# frozen_string_literal: true

# An array of any of Lamina's types: dense or ragged, of numbers, text or records, with or without
# missing values. docs/ruby.md is its manual.
class XND
  VERSION = Lamina::VERSION

  NO_VALUE = Object.new.freeze
  private_constant :NO_VALUE

  class << self
    # An array of these items: <tt>XND[1, 2, 3]</tt>.
    def [](*items) = new(items)

    # An array of a concrete type: numbers are zero, optional places missing, and strings empty.
    def empty(type, device: nil) = made_of(Native.empty(type, device))

    # The array that #serialize wrote.
    def deserialize(bytes) = made_of(Native.load_bytes(bytes, ["lam", nil, nil, nil]))

    private

    def made_of(array) = equal?(XND) ? array : allocate.__send__(:adopt, array)
  end

  # Copies a value. One keyword may give its whole +type+, its +dtype+, the +levels+ of a
  # categorical, or the name of a +typedef+ or a +dtypedef+. Without a value, the keywords that are
  # none of these are the fields of a record.
  def initialize(value = NO_VALUE, type: nil, dtype: nil, device: nil, **others)
    value, type, dtype = read_keywords(value, type, dtype, others) if others.any?
    raise ArgumentError, "wrong number of arguments (given 0, expected 1)" if NO_VALUE.equal?(value)
    raise ArgumentError, "give type or dtype, not both" if type && dtype

    adopt(copy_of(value, type, dtype, device))
  end

  alias length size

  # A compact copy, converted to +dtype+ if that is given. What does not fit is an error.
  def copy_contiguous(dtype: nil) = Native.copy(self, dtype, false)

  # A view in a new shape, given as one list or as several integers, of which one may be -1. If only
  # a copy can have that shape it is an error, unless +copy+ is nil or true.
  def reshape(*shape, order: nil, copy: false)
    Lamina.reshape(self, shape.size == 1 ? shape.first : shape, order, copy:)
  end

  # A view whose dimension i is dimension <tt>permute[i]</tt>. By default they are reversed.
  def transpose(*axes, permute: nil)
    raise ArgumentError, "give the axes or permute, not both" if permute && !axes.empty?

    Lamina.permute_dims(self, axes.empty? ? permute : axes.flatten)
  end

  # The type and the data, as the bytes of a .lam file.
  def serialize = Native.save_bytes(to_device("cpu"), ["lam", nil, nil, nil])

  # The bytes of the elements in C order, for String#unpack and XND.from_bytes.
  def to_bytes = Native.to_bytes(to_device("cpu"))

  private

  def initialize_copy(other)
    adopt(Native.copy(other, nil, other.f_contiguous? && !other.c_contiguous?))
  end

  def marshal_dump
    [serialize, instance_variables.to_h { |name| [name, instance_variable_get(name)] }]
  end

  def marshal_load((bytes, variables))
    adopt(XND.deserialize(bytes))
    variables.each { |name, value| instance_variable_set(name, value) }
  end

  def copy_of(value, type, dtype, device)
    return Native.build(value, type, dtype).to_device(device) unless value.is_a?(XND)

    copy = type || dtype ? Native.build(value, type, dtype) : value.copy_contiguous
    copy.to_device(device || value.device)
  end

  def read_keywords(value, type, dtype, others)
    naming = others.slice(:levels, :typedef, :dtypedef)
    fields = others.except(*naming.keys)
    if NO_VALUE.equal?(value) && fields.any?
      value = fields
    elsif fields.any?
      raise ArgumentError, "unknown keyword: #{fields.keys.first.inspect}"
    end
    [value, *named_types(type, dtype, **naming)]
  end

  def named_types(type, dtype, levels: nil, typedef: nil, dtypedef: nil)
    if [type, dtype, levels, typedef, dtypedef].compact.size > 1
      raise ArgumentError, "give only one of type, dtype, levels, typedef and dtypedef"
    end
    return [NDT.instantiate(typedef), nil] if typedef
    return [nil, NDT.instantiate(dtypedef)] if dtypedef

    [type, levels ? NDT.categorical(levels) : dtype]
  end
end
