# frozen_string_literal: true

require_relative "helper"
require "timeout"

# Interrupts during long calls. A call that is "endless" here would take hours.
class InterruptTest < LaminaTest
  ROWS = Lamina.broadcast_to(Lamina.arange(4096.0), [10**11, 4096])

  def test_a_timeout_stops_endless_calls
    [-> { ROWS.sum(axis: 0) }, -> { Lamina.fuse { Lamina.sin(ROWS).sum(axis: 0) } }].each do |work|
      assert_raises(Timeout::Error) { Timeout.timeout(0.05) { work.call } }
    end
    assert_equal 100 * 4095 * 2048, ROWS[0...100].sum.value
  end

  def test_a_thread_can_be_killed
    thread = Thread.new { ROWS.sum(axis: 0) }
    sleep 0.001 until thread.status == "sleep"
    assert_nil thread.kill.value
  end

  # A jump through the library would leave its other thread computing.
  def test_an_exception_that_follows_another_at_once
    assert_equal "EOFError\n1.0\n", output_of(<<~RUBY)
      require "lamina"
      Lamina.max_threads = 2
      rows = Lamina.broadcast_to(Lamina.ones(4096), [10**11, 4096])
      trap("USR1") { Process.kill("USR2", Process.pid) && raise(IOError) }
      trap("USR2") { raise EOFError }
      begin
        spawn("sleep 0.1; kill -USR1 \#{Process.pid}")
        rows.sum(axis: 0)
      rescue IOError => e
        p e.class
      end
      worker = Dir["/proc/self/task/*"].find { File.read("\#{_1}/comm") == "lamina\\n" }
      1000.times { sleep 0.01 unless worker.nil? || File.read("\#{worker}/stat").include?(") S ") }
      abort "a worker goes on" if worker && !File.read("\#{worker}/stat").include?(") S ")
      p rows[0...100].mean.value
    RUBY
  end

  # The second trap runs while the first one's jump waits for the library, and empties `$!`.
  def test_a_trap_that_rescues_something_of_its_own
    assert_equal "IOError\nLocalJumpError\n", output_of(<<~RUBY)
      require "lamina"
      rows = Lamina.broadcast_to(Lamina.ones(4096), [10**11, 4096])
      trap("USR2") { Integer("x") rescue nil }
      [-> { raise IOError }, -> { throw :out }].each do |leave|
        trap("USR1") { Process.kill("USR2", Process.pid) && leave.call }
        catch(:out) { spawn("sleep 0.1; kill -USR1 \#{Process.pid}") && rows.sum(axis: 0) }
      rescue IOError, LocalJumpError => e
        p e.class
      end
    RUBY
  end

  # The signals come from another process, so that Ruby has no second thread to notice them.
  def test_traps_run_inside_one_call_and_ctrl_c_stops_it
    assert_equal "[1.0, 1.0, 1.0]\n", output_of(<<~RUBY)
      require "lamina"
      rows = Lamina.broadcast_to(Lamina.ones(4096), [10**11, 4096])
      means = []
      soon = ->(name) { spawn("sleep 0.05; kill -\#{name} \#{Process.pid}") }
      trap("INT", "DEFAULT")
      trap("USR1") do
        means << rows[0...100].mean.value
        soon.call(means.size < 3 ? "USR1" : "INT")
      end
      begin
        soon.call("USR1")
        rows.sum(axis: 0)
      rescue Interrupt
        p means
      end
    RUBY
  end

  # One at a time: on a busy machine, traps that came at a fixed rate would leave the call no time.
  def signal_until(answers)
    Process.kill("USR1", Process.pid)
    sleep(0.02) && Process.kill("USR1", Process.pid) until answers.pop
  end

  def test_a_harmless_trap_neither_stops_nor_repeats_a_write
    x = Lamina.zeros(10_000_000)
    rounds = 0
    was_half_done = false
    answers = Queue.new
    previous = trap("USR1") { answers << (was_half_done ||= x.min != x.max) }
    sender = Thread.new { signal_until(answers) }
    (rounds += 1) && Lamina.logaddexp(x, 0, out: x) until was_half_done
    sender.join
    assert_close [Math.log(rounds + 1)] * 2, [x.min.value, x.max.value]
  ensure
    trap("USR1", previous)
  end
end
