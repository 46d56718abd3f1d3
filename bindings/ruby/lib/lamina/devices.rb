# frozen_string_literal: true

# Devices go by their names: "cpu", "cuda:0" and so on. Lamina.devices lists them.
module Lamina
  # The memory of a GPU, in bytes: all of it, what any program can still have, what Lamina's arrays
  # use, and what Lamina holds whether used or not.
  MemoryUsage = Struct.new(:total, :available, :in_use, :reserved)

  # Waits for the work that is queued on a device, or on all of them.
  def self.synchronize(device = nil)
    (device ? [device] : devices).each { |name| Native.synchronize(name) }
    nil
  end

  def self.memory_usage(device) = MemoryUsage.new(*Native.memory_usage(device))
end
