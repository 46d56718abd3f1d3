# frozen_string_literal: true

# Lists the gem's public constants and methods, and the functions of its C headers.
known = Object.constants
require "gumath"

# Parameters as facts that stay true when an optional one is added.
def signature(method)
  names = Hash.new { |all, kind| all[kind] = [] }
  method.parameters.each { |kind, name| names[kind] << name }
  needs = [names[:req].size, *names[:keyreq].map { "#{_1}:" }]
  ["needs(#{needs.join(", ")})", *optional(names)]
end

def optional(names)
  [*(1..names[:opt].size).map { "#{_1} more" }, *names[:key].map { "#{_1}:" },
   *("*" unless names[:rest].empty?), *("**" unless names[:keyrest].empty?)]
end

def line(*fields) = puts(fields.join("\t"))

REGISTRY = Lamina.functions.map { _1.name.to_sym }.freeze

# Where a module has all the registry's functions, their own list stands for them.
def singleton_names(mod, path)
  names = mod < Struct ? [] : mod.singleton_methods(false)
  return names unless (REGISTRY - names).empty?

  line(path, "has each function of the registry")
  names - REGISTRY.reject { mod.method(_1).source_location }
end

def list_methods(mod, path)
  singleton_names(mod, path).each { line("#{path}.#{_1}", *signature(mod.method(_1))) }
  names = mod.public_instance_methods(false) | (mod.private_instance_methods(false) & [:initialize])
  names.each { line("#{path}##{_1}", *signature(mod.instance_method(_1))) }
end

def list_module(mod, path)
  ancestors = mod.ancestors.take_while { _1 != Object } - [mod]
  line(path, mod.class.name.downcase, *ancestors.filter_map { "is #{_1}" if _1.name })
  list_methods(mod, path)
  mod.constants(false).each { list(mod.const_get(_1), "#{path}::#{_1}") }
end

def list(value, path)
  return list_module(value, path) if value.is_a?(Module) && value.name == path

  line(path, value.is_a?(Module) || value.is_a?(Numeric) ? value : value.class)
end

root = Gem.loaded_specs.fetch("lamina").full_gem_path
(Object.constants - known).select { Object.const_source_location(_1).first&.start_with?(root) }
                          .each { list(Object.const_get(_1), _1.to_s) }
Dir["#{root}/bindings/ruby/include/*.h"].each do |header|
  File.read(header).scan(/^LAM_API ([^;(]* (\w+)\([^;]*);/) do |prototype, name|
    line(name, prototype.split.join(" "), File.basename(header))
  end
end
