# frozen_string_literal: true

# The operators, each a function of the registry.
class XND
  ARITHMETIC = {
    "+": :add, "-": :subtract, "*": :multiply, "/": :divide, "%": :remainder, "**": :power,
    "&": :bitwise_and, "|": :bitwise_or, "^": :bitwise_xor, "<<": :bitwise_left_shift,
    ">>": :bitwise_right_shift, div: :floor_divide, fdiv: :divide, quo: :divide, divmod: :divmod
  }.freeze
  OTHER_NAMES = {
    "-@": :negative, "+@": :positive, "~": :bitwise_invert, eq: :equal, ne: :not_equal, dot: :matmul
  }.freeze

  ARITHMETIC.merge(OTHER_NAMES).each do |operator, name|
    Native.define_on_arrays(operator, Lamina.function(name))
  end

  # These compare element by element. Every object is true to Ruby, so a result without dimensions
  # comes as true, false or nil, and <tt>if x.sum > 0</tt> means what it says.
  def <(other) = answer(less(other))
  def <=(other) = answer(less_equal(other))
  def >(other) = answer(greater(other))
  def >=(other) = answer(greater_equal(other))

  # A number on the left of an array. It stays a Ruby number, and so takes the array's type.
  class LeftOperand # :nodoc:
    def initialize(number)
      @number = number
    end

    ARITHMETIC.each do |operator, name|
      function = Lamina.function(name)
      define_method(operator) { |array| function.call(@number, array) }
    end

    def <(other) = other > @number
    def <=(other) = other >= @number
    def >(other) = other < @number
    def >=(other) = other <= @number
    def <=>(other) = (other <=> @number)&.-@
  end

  def coerce(number) = [LeftOperand.new(number), self]

  private_constant :ARITHMETIC, :OTHER_NAMES, :LeftOperand

  private

  def answer(result) = result.ndim.zero? ? result.value : result
end
