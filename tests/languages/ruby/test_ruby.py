from tests.projects import check, query

TOOLS = """
    === tools.rb
    class Saw
      def run; end                                         <~ @saw
    end
    class Drill
      def run; end                                         <~ @drill
    end"""


def test_constants_are_found_lexically_then_by_inheritance():
    check("""
    === lib/farm.rb
    class Gate; end                                        <~ @top
    class Error < StandardError; end                       <~ @Error
    module Farm
      class Gate; end                                      <~ @farm
      class Error < Error; end                             <~ &Error -> Error
      class Field
        class Fence; end                                   <~ @Fence
        class Gate; end                                    <~ @field
      end
      Door = Field::Gate
    end
    === lib/farm/meadow.rb
    module Farm
      class Meadow < Field
        def build
          Gate.new                                         <~ new -> farm
          Fence.new                                        <~ new -> Fence
          ::Gate.new                                       <~ new -> top
          Door.new                                         <~ new -> field
          Meadow::Gate.new                                 <~ new -> field
          Tractor.new.build                                <~ new -> external; build -> external
        end
      end
      class Field::Ditch; end                              <~ @Ditch
    end
    class Farm::Yard
      def build = Gate.new                                 <~ new -> top
    end
    class Admin::Desk; end                                 <~ @Desk
    === main.rb
    Farm::Field::Ditch.new                                 <~ new -> Ditch
    Admin::Desk.new                                        <~ new -> Desk
    """)


def test_mixins_and_super_follow_the_ancestors():
    check("""
    === a.rb
    module Early; def ring; end; end                       <~ @early
    module Late
      def ring = super                                     <~ @late
      def twice = self
    end
    module Front; def open; super; end; end                <~ @front
    module Maker; def make; end; end                       <~ @make
    module Hooked
      def self.included(base) = base.extend(ClassMethods)
      module ClassMethods; def hook; end; end              <~ @hook
    end
    module Tagged
      extend ActiveSupport::Concern
      class_methods do
        def tag; end                                       <~ @tag
      end
    end
    class Door
      def initialize(width); end                           <~ @initialize
      def self.build = new(1)                              <~ @build
    end
    class Bell < Door
      include Early
      include Late
      include Hooked, Tagged
      prepend Front
      extend Maker
      hook                                                 <~ hook -> hook
      def initialize = super(2)                            <~ super -> initialize
      def self.build = super                               <~ super -> build
      def open; end
      def ring                                             <~ @ring
        super                                              <~ super -> late
        self.class.make                                    <~ make -> make
        make                                               <~ make !> make
      end
    end
    Bell.build.twice.ring                                  <~ ring -> ring
    Bell.new.open                                          <~ open -> front
    Bell.tag                                               <~ tag -> tag
    """)


def test_classes_are_reopened_across_files():
    check("""
    === lib/clock.rb
    class Clock                                            <~ @Clock
      def tick = chime                                     <~ @tick; chime -> chime
      def wind; end                                        <~ @wind
      def stop; end                                        <~ @stop
    end
    === lib/extras.rb
    class Clock
      def chime; end                                       <~ @chime
      def wind; end                                        <~ @rewind
    end
    class String; def shout; end; end                      <~ @shout
    Clock.class_eval { def alarm; end }                    <~ @alarm
    def Clock.sync; end                                    <~ @sync
    module Logged; def stop = super; end                   <~ @logged
    Clock.prepend(Logged)
    === main.rb
    clock = Clock.new                                      <~ new -> Clock
    clock.tick                                             <~ tick -> tick
    clock.alarm                                            <~ alarm -> alarm
    clock.wind                                             <~ wind ~> wind rewind
    clock.stop                                             <~ stop ~> stop logged
    Clock.sync                                             <~ sync -> sync
    "hey".upcase.shout                                     <~ shout -> shout; upcase -> external
    String.new                                             <~ new -> external
    """)


def test_methods_that_macros_define():
    check(
        TOOLS
        + """
    module Util
      def hidden; end                                      <~ @hidden
      module_function
      def shown = other                                    <~ @shown; other -> other
      def other; end                                       <~ @other
    end
    module Own; extend self; def mine; end; end            <~ @mine
    Pair = Struct.new(:left) do                            <~ @Pair
      def swap = left                                      <~ @swap; left -> Pair
    end
    class Bench
      attr_reader :saw                                     <~ @reader
      attr_accessor :spare                                 <~ @spare
      class << self
        attr_accessor :size                                <~ @size
        def main = @main ||= new
      end
      def initialize = (@saw = @spare = Saw.new)
      def cut; end                                         <~ @cut
      alias old_cut cut
      def cut = old_cut                                    <~ @recut; old_cut -> cut
      alias_method :blade, :saw
      define_method(:bore) { Drill.new }                   <~ @bore
      delegate :length, to: :saw                           <~ @length
      before_save :cut                                     <~ &cut -> recut
      private def [](at) = saw                             <~ @index
    end
    Util.shown; Util.hidden                                <~ shown -> shown; hidden !> hidden
    Own.mine                                               <~ mine -> mine
    Pair.new(1).swap                                       <~ swap -> swap
    bench = Bench.main
    bench.saw.run                                          <~ saw -> reader; run -> saw
    bench.blade.run                                        <~ blade -> reader; run -> saw
    bench.spare = Bench.size                               <~ spare= -> spare; size -> size
    bench.spare.run                                        <~ run ~> saw drill
    bench.bore.run                                         <~ bore -> bore; run -> drill
    bench.length                                           <~ length -> length
    bench[0].run                                           <~ &[] -> index; run -> saw
    bench.send(:cut)                                       <~ cut -> recut
    bench.method(:bore).call.run                           <~ &bore -> bore; run -> drill
    """
    )


def test_variables_containers_and_blocks():
    check(
        TOOLS
        + """
    class Rack
      def initialize(given)
        @saws, @given = [], given
        @named = {}
        @shared = Saw.new
      end
      def fill
        @saws << Saw.new
        (@named[:all] ||= []) << Drill.new
      end
      def each_saw = @saws.each { |saw| yield saw }
      def guarded = yield
      def pick(flag)
        return unless flag
        Drill.new
      end
      def work(it)
        @saws.each { |saw| saw.run }                       <~ run -> saw
        @saws.select { _1.run }                            <~ run -> saw
        @saws.map(&:run)                                   <~ run -> saw
        @saws.map { Drill.new }.first.run                  <~ run -> drill
        @saws.first(2).each_with_index.map { |saw, at| saw.run }   <~ run -> saw
        @named.each { |key, list| list.last.run }          <~ run -> drill
        each_saw { |saw| saw.run }                         <~ run -> saw
        guarded { Drill.new }.run                          <~ run -> drill
        pick(true)&.run                                    <~ run -> drill
        Saw.new.tap { |saw| saw }.dup.run                  <~ run -> saw
        @given.run                                         <~ run ~> saw drill
        @shared.run                                        <~ run ~> saw drill
        (@saws + it).first.run                             <~ run ~> saw drill
        first, second = Saw.new, Drill.new
        second.run                                         <~ run -> drill
        it.run if it.is_a?(Saw)                            <~ run -> saw
        case it
        when Drill then it.run                             <~ run -> drill
        else it.run                                        <~ run ~> saw drill
        end
        case it
        in {tool: Saw => tool} then tool.run               <~ run -> saw
        end
        raise "no" unless Drill === it
        it.run                                             <~ run -> drill
      rescue Saw => error
        error.run                                          <~ run -> saw
      end
    end
    === sub.rb
    class Shelf < Rack; def fit = (@shared = Drill.new); end
    """
    )


def test_a_block_whose_self_may_change_is_no_proof():
    check("""
    === a.rb
    class Recipe
      def initialize(&block) = instance_eval(&block)
      def stir; end                                        <~ @recipe
    end
    class Cook
      def stir; end                                        <~ @cook
      def plainly = yield
      def called(&block) = block.call
      def passed(&block) = plainly(&block)
      def stored(&block) = (@later = block)
      def work(thing)
        thing.each { stir }                                <~ stir -> cook
        plainly { stir }                                   <~ stir -> cook
        called { stir }                                    <~ stir -> cook
        passed { stir }                                    <~ stir -> cook
        -> { stir }                                        <~ stir -> cook
        stored { stir }                                    <~ stir ~> cook recipe
        thing.configure { stir }                           <~ stir ~> cook recipe
        thing.instance_eval { stir }                       <~ stir ~> cook recipe
        thing.configure { puts 1 }                         <~ puts -> external
        Recipe.new { stir }                                <~ stir -> recipe
        stir = 1
        stir.abs                                           <~ abs -> external
      end
    end
    """)


def test_top_level_methods_need_their_file_to_be_loaded():
    project = """
    === lib/kit/helpers.rb
    def tidy; end                                          <~ @tidy
    === lib/kit/json.rb
    === lib/kit.rb
    require "kit/helpers"
    require "json"
    === other.rb
    def tidy; end                                          <~ @other
    class Room; def clean = tidy; end                      <~ tidy -> other
    === bin/main.rb
    require_relative "../lib/kit"
    tidy                                                   <~ tidy -> tidy
    === stray.rb
    tidy                                                   <~ tidy ~> tidy other
    """
    check(project)
    assert query(project, "SELECT module, target_file FROM imports ORDER BY module") == [
        ("../lib/kit", "lib/kit.rb"),
        ("json", None),
        ("kit/helpers", "lib/kit/helpers.rb"),
    ]


def test_written_types():
    check(
        TOOLS
        + """
    class Shop
      # @param saws [Array<Saw>] the stock
      # @param [#run] duck
      # @return [Drill, nil]
      def yard(saws, duck)
        saws.first.run                                     <~ run -> saw
        duck.run                                           <~ run ~> saw drill
      end

      #: (Saw, ?spare: Drill?) -> void
      def rbs(saw, spare: nil)
        saw.run                                            <~ run -> saw
        spare.run                                          <~ run -> drill
      end

      sig { params(drills: T::Array[Drill]).returns(T.nilable(Saw)) }
      def sorbet(drills)
        drills.each(&:run)                                 <~ run -> drill
        fetch
      end
    end
    Shop.new.sorbet([]).run                                <~ run -> saw
    """
    )


def test_example_groups():
    check(
        TOOLS
        + """
    === spec/saw_spec.rb
    RSpec.describe Saw do
      let(:tool) { described_class.new }                   <~ @outer
      def helper; end                                      <~ @helper
      it("runs") { subject.run }                           <~ run -> saw
      it("runs") { expect { tool.run }.to pass }           <~ tool -> outer; run -> saw
      context "with a drill" do
        let(:tool) { Drill.new }                           <~ @inner
        before { helper }                                  <~ helper -> helper
        it("runs") { tool.run }                            <~ tool -> inner; run -> drill
      end
    end
    """
    )


def test_overrides_are_possible_targets_whichever_opening_holds_them():
    rows = query(
        """
        === boat.rb
        class Boat
          def go = steer
          def steer; end
        end
        === ferry.rb
        class Ferry < Boat; end
        === more.rb
        module Wheel
          def steer; end
        end
        class Ferry; include Wheel; end
        class Boat
          class Raft < self; def steer; end; end
        end
        """,
        "SELECT target_file, target_line, resolution FROM calls WHERE name = 'steer' ORDER BY ALL",
    )
    assert rows == [("boat.rb", 3, "resolved"), ("more.rb", 2, "possible"), ("more.rb", 6, "possible")]


def test_definitions_are_named_by_their_constants():
    rows = query(
        """
        === lib/mill/loom.rb
        module Mill
          class Floor::Loom
            # Weaves a row.
            def self.weave(rows, fast: false)
            end
          end
        end
        """,
        "SELECT qualified_name, signature, doc FROM symbols WHERE kind = 'method'",
    )
    assert rows == [("Mill.Floor.Loom.weave", "def self.weave(rows, fast: false)", "Weaves a row.")]


def test_cycles_and_broken_code_end():
    check("""
    === a.rb
    class Hen < Egg; include Hen; def lay = lay.lay; end   <~ @lay
    class Egg < Hen; alias a b; alias b a; end
    A = B
    B = A
    Hen.new.lay; A.new; Egg.new.a                          <~ lay -> lay
    === b.rb
    class ; def (; x = [1, ; end
    """)


def test_a_module_finds_methods_in_the_classes_that_mix_it_in():
    check("""
    === app/models/book.rb
    module Citing
      def cite
        title                                              <~ title -> title
        author.sign                                        <~ author -> author; sign -> sign
      end
    end
    module Priced; def cost = rate; end                    <~ rate ~> rate map_rate
    class Book < ApplicationRecord
      include Citing, Priced
      belongs_to :author, class_name: "Writer"             <~ @author
      scope :recent, -> { order(:year) }                   <~ @recent
      def title; end                                       <~ @title
      def rate; end                                        <~ @rate
    end
    class Map
      include Priced
      def title; end
      def rate; end                                        <~ @map_rate
    end
    class Writer; def sign; end; end                       <~ @sign
    Book.recent; Book.find(1)                              <~ recent -> recent; find -> external
    """)
