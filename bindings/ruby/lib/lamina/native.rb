# frozen_string_literal: true

# What the gem keeps to itself.
module Lamina
  # What the extension and the gem's Ruby code ask of each other. It is no part of the API.
  module Native # :nodoc:
    # Not all that has `deconstruct_keys`: a Time would become a record, and lose its offset.
    RECORDS = [Struct, *(::Data if RUBY_VERSION >= "3.2")].freeze

    @offered_typedefs = []

    class << self
      # The names that Gumath::Examples has registered, and that the program has not yet.
      attr_reader :offered_typedefs

      # Registers a typedef. The program may repeat one of the examples' once, since it cannot
      # know whether those have been loaded.
      def claim_typedef(name, type)
        if offered_typedefs.include?(name.to_s)
          nominal = instantiate(name, nil)
          same = definition_of(nominal) == NDT.new(type)
          return nominal if same && offered_typedefs.delete(name.to_s)
        end
        typedef(name, type)
      end

      # The Array, Hash or String that an object of another class stands for.
      def to_builtin(value)
        case value
        when Range, Enumerator then finite(value).to_a
        when *RECORDS then value.to_h
        when IO then refuse(value)
        else convert_by_protocol(value)
        end
      end

      def collect_young = GC.start(full_mark: false)

      private

      def convert_by_protocol(value)
        Array.try_convert(value) || Hash.try_convert(value) || String.try_convert(value) ||
          (value.to_a if value.is_a?(Enumerable)) || refuse(value)
      end

      def finite(items)
        raise ValueError, "#{items.inspect} has no end" if items.size == Float::INFINITY

        items
      end

      def refuse(value)
        raise TypeError, "an array cannot hold an object of the class #{value.class}"
      end
    end
  end

  # These see it, and no program does.
  [XND, NDTypes].each do |owner|
    owner.const_set(:Native, Native)
    owner.private_constant(:Native)
  end
  private_constant :Native
end
