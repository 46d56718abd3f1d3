# frozen_string_literal: true

# The registry's functions are this module's methods.
module Lamina
  # Runs a plug-in, whose functions then are methods like any other. Loading it again does nothing.
  def self.load_plugin(path)
    Native.load_plugin(File.expand_path(path))
  ensure
    Registry.refresh
  end

  # Records whose fields are views of the columns: a Hash, or a list and its +names+. A list without
  # names gives tuples.
  def self.records(columns = nil, given_names = nil, names: given_names, ndim: 1, **fields)
    raise ArgumentError, "unknown keyword: #{fields.keys[0].inspect}" if columns && !fields.empty?

    columns ||= fields
    return function(:records).call(columns, names, ndim:) unless columns.is_a?(Hash)
    raise ArgumentError, "give a Hash of columns or names, not both" if names

    function(:records).call(columns.values, columns.keys, ndim:)
  end

  # Makes methods of functions. It never replaces a public method.
  module Registry # :nodoc:
    # The first argument of these is not the data, or Enumerable's method of the name has no block.
    NOT_METHODS = %w[arange compress empty eye fftfreq full linspace ones rfftfreq take where
                     zeros].freeze
    # Enumerable has these too, and gets the calls with a block.
    SHARED = %w[count group_by max min sort sum].freeze

    @modules = [] # that have the default table's functions
    @functions = {}.compare_by_identity # of other tables, by module and name

    class << self
      # Gives a module the default table's functions, now and as more are added.
      def follow(mod)
        @modules << mod
        refresh
      end

      def refresh
        Lamina.functions.each do |function|
          name = function.name
          @modules.each { Native.define_on_module(_1, function) if free?(_1.singleton_class, name) }
          Native.define_on_arrays(name, function) if free_on_arrays?(name) && method?(function)
        end
      end

      # Gives a module functions of any table.
      def publish(mod, functions)
        refresh if @modules.include?(mod)
        functions.select { |function| free?(mod.singleton_class, function.name) }.each do |function|
          (@functions[mod] ||= {})[function.name] = function
          mod.define_singleton_method(function.name) do |*arguments, **keywords|
            function.call(*arguments, **keywords)
          end
        end
      end

      # The function behind a module's method.
      def find(mod, name)
        @functions.dig(mod, name.to_s) || (Lamina.function(name) if @modules.include?(mod)) ||
          raise(ValueError, "#{mod} has no function #{name}")
      end

      private

      def method?(function)
        first = function.__send__(:details).first
        return false if first.nil? || first.accepts?(:arrays) || function.family == "random"

        first.kind == :req && first.accepts?(:array) && !NOT_METHODS.include?(function.name)
      end

      # A private method of Kernel may be hidden, but none of the class's own.
      def free?(cls, name) = !cls.method_defined?(name) && !cls.private_method_defined?(name, false)

      def free_on_arrays?(name)
        SHARED.include?(name) ? !XND.method_defined?(name, false) : free?(XND, name)
      end
    end
  end

  private_constant :Registry

  Registry.follow(self)
end
