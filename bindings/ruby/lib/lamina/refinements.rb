# frozen_string_literal: true

module Lamina
  # With <tt>using Lamina::Operators</tt>, a number may stand on the left of an array even where
  # Ruby does not call +coerce+. A refinement leaves these methods as they are for all other files.
  module Operators
    { Integer => %i[<< >> fdiv], Rational => %i[< <= > >= fdiv] }.each do |number_class, operators|
      refine number_class do
        operators.each do |operator|
          define_method(operator) do |other|
            other.is_a?(XND) ? other.coerce(self).first.public_send(operator, other) : super(other)
          end
        end
      end
    end
  end
end
