require "hive/helpers"

module Hive
  class Bee
    def initialize
      @cells = []
    end

    def work
      hum
      @cells.each { |cell| cell.seal }
      Cell.inspecting { rest }
      Cell.building { seal }
      sweep
    end

    def seal; end
  end
end
