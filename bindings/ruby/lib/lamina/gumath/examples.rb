# frozen_string_literal: true

# Gumath::Examples, which is loaded when it is wanted.
module Gumath
  unknown = %w[quaternion128 node cost graph].select do |name|
    NDT.instantiate(name)
    false
  rescue ValueError
    true
  end
  functions = Native.example_functions
  Native.offered_typedefs.concat(unknown)

  # XND's example functions, from docs/examples/example_plugin.c, in a table of their own.
  module Examples; end

  Registry.publish(Examples, functions)
end
