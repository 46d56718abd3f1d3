# frozen_string_literal: true

require "lamina/version"
require "lamina/errors"
require "lamina/lamina"
require "lamina/native"
require "lamina/type"
require "lamina/values"
require "lamina/function"
require "lamina/array"
require "lamina/array/comparison"
require "lamina/array/conversion"
require "lamina/array/display"
require "lamina/array/enumeration"
require "lamina/array/operators"
require "lamina/array/exchange"
require "lamina/devices"
require "lamina/files"
require "lamina/fusion"
require "lamina/registry"
require "lamina/refinements"
require "lamina/gumath"

begin
  Lamina.const_get(:Native).check_environment
rescue ValueError => e
  warn "lamina: #{e.message}"
end
