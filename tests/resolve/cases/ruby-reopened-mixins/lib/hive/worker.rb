module Hive
  class Worker < Bee
    def hum
      @cells << Cell.new
      super
    end
  end
end
