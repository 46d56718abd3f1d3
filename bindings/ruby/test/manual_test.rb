# frozen_string_literal: true

require_relative "helper"

# Runs the manual's examples in Ruby. After `# =>` stands what the code above gives, as `inspect`
# shows it; after `# raises`, its exception.
class ManualTest < LaminaTest
  MANUAL = File.join(ROOT, "docs/ruby.md")

  def blocks(language, page = MANUAL)
    File.read(page, encoding: "UTF-8").scan(/^```#{language}\n(.*?)^```/m).flatten
  end

  # Without object ids, and alike for the versions of Ruby.
  def normal(text) = text.gsub(/:\d+>/, ">").gsub(" => ", "=>").split.join(" ")

  def run_examples(text, scope, page)
    text.scan(/(.*?)(?:# (=>|raises) ([^\n]*(?:\n#  [^\n]*)*)|\z)/m) do |code, kind, expected|
      run = -> { scope.eval(code, page) }
      case kind
      when "=>" then assert_equal normal(expected.gsub("\n#", " ")), normal(run.call.inspect), code
      when "raises" then assert_raises(Object.const_get(expected), &run)
      else run.call
      end
    end
  end

  def test_examples
    counts = Dir[File.join(ROOT, "{README,docs/*}.md")].map do |page|
      scope = TOPLEVEL_BINDING.dup
      examples = blocks("ruby", page).grep_v(/\A# extconf.rb/)
      Dir.mktmpdir { |dir| Dir.chdir(dir) { examples.each { run_examples(_1, scope, page) } } }
      examples.size
    end
    assert_operator counts.count(&:positive?), :>, 1
  end

  def test_the_extension
    Dir.mktmpdir do |folder|
      File.write("#{folder}/mine.c", blocks("c").first)
      output_of("Dir.chdir(#{folder.inspect})\n#{blocks("ruby").grep(/\A# extconf.rb/).first}")
      log, status = Open3.capture2e("make", "-C", folder)
      assert_predicate status, :success?, log
      assert_equal "[8.0, nil]\n[2, 1]\n", output_of(<<~RUBY)
        require "lamina"
        require #{"#{folder}/mine".inspect}
        puts Mine.cube([2, nil]), Mine.flip(XND[1, 2])
      RUBY
    end
  end
end
