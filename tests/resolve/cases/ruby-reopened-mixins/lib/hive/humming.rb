module Hive
  module Humming
    def hum; end
  end

  class Bee
    include Humming

    def rest; end
  end
end
