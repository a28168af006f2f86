class Hive::Cell
  def self.inspecting
    yield
  end

  def self.building(&block)
    new.instance_eval(&block)
  end

  def seal; end
end
