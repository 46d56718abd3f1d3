# frozen_string_literal: true

require "rbs"
require "rbs/test"
require_relative "helper"
require_relative "../tools/signatures"

class SignaturesTest < LaminaTest
  FOLDER = Pathname(ROOT) / "bindings/ruby/sig"

  def self.definitions
    @definitions ||= begin
      loader = RBS::EnvironmentLoader.new.tap { _1.add(path: FOLDER) }
      RBS::DefinitionBuilder.new(env: RBS::Environment.from_loader(loader).resolve_type_names)
    end
  end

  def declared(mod, side)
    name = RBS::Namespace.parse("::#{mod}::").to_type_name
    self.class.definitions.public_send("build_#{side}", name).methods
  end

  def test_the_generated_signatures_are_current
    assert (FOLDER / "functions.rbs").read == Signatures.text, "run `tools/test stubs`"
  end

  def test_methods_and_signatures_correspond
    [Lamina, Lamina::Function, NDTypes, XND, XND::T, Gumath, Gumath::Functions].each do |mod|
      assert_empty mod.singleton_methods(false) - declared(mod, :singleton).keys, mod
      assert_empty mod.instance_methods(false) - declared(mod, :instance).keys, mod
      { singleton: mod.singleton_class, instance: mod }.each do |side, owner|
        ours = declared(mod, side).select { |_, one| one.defs.any? { ours?(_1.member) } }.keys
        assert_empty ours.reject { owner.method_defined?(_1) } - [:initialize], mod
      end
    end
  end

  def ours?(member) = member.location.buffer.name.to_s.start_with?(FOLDER.to_s)

  # Every method that needs no argument is called, and its result checked.
  def test_results_have_their_declared_types
    [Lamina.function(:add), NDT.new("2 * {a: int8}"), XND[[2.0, 1.0], [1.0, 2.0]], XND.new(1)]
      .each do |receiver|
      check = RBS::Test::TypeCheck.new(self_class: receiver.class, builder: self.class.definitions,
                                       sample_size: 10, unchecked_classes: [])
      each_result(receiver) do |name, result, types|
        assert types.any? { check.value(result, _1.type.return_type) }, "#{name}: #{result.inspect}"
      end
    end
  end

  def each_result(receiver)
    signatures = declared(receiver.class, :instance)
    (receiver.class.instance_methods(false) - %i[to_dlpack each each_value]).each do |name|
      result = receiver.public_send(name)
    rescue ArgumentError, TypeError, ValueError, IndexError
      next
    else
      yield name, result, signatures[name].method_types
    end
  end
end
