# frozen_string_literal: true

module Lamina
  # A function of the registry or of a plug-in. It lives for ever, and there is one object for each.
  class Function
    # One parameter, as lamina/function.h describes it.
    class Parameter # :nodoc:
      FLAGS = %i[positional keyword output repeated].freeze
      KINDS = %i[none array bool int uint big_int float complex text type ints arrays
                 function].freeze

      attr_reader :name

      def initialize(name, flags, accepts, default)
        @name = name
        @flags = flags
        @accepts = accepts
        @default = default
      end

      def is?(flag) = @flags[FLAGS.index(flag)] == 1
      def accepts?(kind) = @accepts[KINDS.index(kind)] == 1
      def required? = @default.empty?

      # As Method#parameters names it.
      def kind
        return :rest if is?(:repeated)
        return required? ? :req : :opt if is?(:positional)

        required? ? :keyreq : :key
      end

      def to_s
        default = @default.first.inspect
        { rest: "*#{name}", req: name.to_s, opt: "#{name} = #{default}", keyreq: "#{name}:",
          key: "#{name}: #{default}" }.fetch(kind)
      end
    end

    # As Method#parameters. Most of the optional ones may be given as keywords too.
    def parameters = details.map { |parameter| [parameter.kind, parameter.name] }

    # Its name and parameters, as Ruby writes them.
    def usage = "#{name}(#{details.join(", ")})"

    def to_proc = method(:call).to_proc
    def inspect = "#<#{self.class} #{usage}>"

    alias to_s name

    private_constant :Parameter

    private

    def details = Native.parameters(self).map { |fields| Parameter.new(*fields) }
  end
end
