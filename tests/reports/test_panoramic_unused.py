"""A note `<~ sure`, `likely` or `unsure` marks a definition that is reported. No other may be."""

import pytest

from graphmind import Workspace
from graphmind.reports.health import dead_code as unused
from graphmind.reports.health import mentions
from tests.projects import write_project

LANGUAGES = """
=== plain.py
import functools, signal
from lib import Base, hooks
def _idle(): ...                       <~ sure
def _loops(n):                         <~ sure
    '''_loops calls only itself.'''
    return _loops(n - 1)
def public_py(): ...                   <~ likely
def _called(): ...
def _passed(): ...
def _only_tested(): ...
def _in_a_template(): ...              <~ unsure
def _in_a_manifest(): ...              <~ unsure
def exported(): ...                    <~ unsure
__all__ = ["exported"]
@hooks.on("start")
def _hooked(): ...                     <~ unsure
@functools.cache
def _cached(): ...                     <~ sure
def main(): ...
class _Plugin(Base): ...               <~ unsure
class _Made(hooks.make_base()):
    def _for_the_made_base(self): ...  <~ unsure
class _Lost(Undefined):
    def _for_the_lost_base(self): ...  <~ unsure
class _Quiet(object):
    def _for_nobody(self): ...         <~ sure
_Made(); _Lost(); _Quiet()
class _Dead:                           <~ sure
    def _with_it(self): ...
class Thing:
    def __len__(self): ...
    def _repr_html_(self): ...
    def _spare(self): ...              <~ sure
    def _maybe(self): ...              <~ unsure
    def _hook(self): ...
    @property
    def _size(self): ...
    @_size.setter
    def _size(self, value): ...
class Mixin:
    def _for_the_base(self): ...       <~ unsure
class Child(Mixin, Base): ...
class Other(Thing):
    def _hook(self): ...
def run(it):
    _called(); signal.signal(1, _passed); it._maybe(); Child(); Other()._size
run(1)
=== visitor.py
class Visitor:
    def _visit_name(self): ...         <~ unsure
    def _other(self): ...              <~ likely
    def go(self, kind): getattr(self, "_visit_" + kind)()
Visitor().go("name")
=== page.html
{{ _in_a_template }}
=== pyproject.toml
[project.scripts]
tool = "plain:_in_a_manifest"
=== tests/test_plain.py
from plain import _only_tested
def _idle_helper(): ...
=== vendor/lib2.py
def _theirs(): ...
=== go.mod
module example.com/m
=== m.go
package m
type T struct{}
func init() { _ = T{} }
// idleGo is left over.
func idleGo() {}                       <~ sure
func PublicGo() {}                     <~ likely
func (T) ServeHTTP() {}                <~ unsure
//export fromC
func fromC() {}                        <~ unsure
=== Cargo.toml
[package]
name = "m"
=== src/lib.rs
pub struct S;
impl std::fmt::Display for S {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(()) }
}
impl S {
    fn idle_method(&self) {}           <~ sure
}
pub fn make() -> S { S }               <~ likely
#[inline]
fn idle_rust() {}                      <~ sure
#[no_mangle]
fn linked() {}                         <~ unsure
#[cfg(test)]
mod tests {
    #[test]
    fn checks() {}
}
=== App.java
public class App {
    public static void main(String[] arguments) { new Task(); }
    private void idleJava() {}         <~ sure
    public void publicJava() {}        <~ likely
    @PostConstruct
    private void started() {}          <~ unsure
    private Object readResolve() { return this; }
}
class Task implements Runnable {
    @Override public void run() {}
}
=== Game.cs
class Player : MonoBehaviour {         <~ unsure
    private void Update() {}
}
class Program {
    static void Main() {}
    private void IdleSharp() {}        <~ sure
    void PrivateByDefault() {}         <~ sure
    [Subscribe]
    private void OnEvent() {}          <~ unsure
}
=== unit.c
static int idle_c(void) { return 0; }  <~ sure
int public_c(void) { return 0; }       <~ likely
static void __attribute__((constructor)) boot(void) {}  <~ unsure
int main(void) { return 0; }
=== pasted.c
#define CALL(x) do_##x()
static void do_pasted(void) {}         <~ unsure
static void beside(void) {}            <~ likely
int main(void) { CALL(pasted); }
=== module.ts
import { app } from "outside";
function idleTs() {}                   <~ sure
export function publicTs() {}          <~ likely
app.use(function passedTs() {});
(function immediate() {})();
export class Hidden {                  <~ likely
  #idleHash() {}                       <~ sure
}
=== script.js
function globalJs() {}                 <~ likely
=== Shop.php
<?php
class Shop {
    private function idlePhp() {}      <~ sure
    private function anyCase() {}      <~ unsure
    public function __invoke() { hook('ANYCASE'); }
}
new Shop();
=== model.rb
class Model
  def initialize; end
  def idle_ruby; end                   <~ likely
  private
  def spare_ruby; end                  <~ sure
end
Model.new
=== sender.rb
class Sender
  def save
    send(:sent_ruby)
    method(:wrapped_ruby)
  end
  private
  def sent_ruby; end
  def wrapped_ruby; end
end
Sender.new.save
=== dispatcher.rb
class Dispatcher
  def dispatch(name)
    send(name)
  end
  private
  def by_any_name; end                 <~ likely
end
Dispatcher.new.dispatch(ARGV[0])
=== lookup.rb
class Lookup
  def handler_for(name)
    method(name)
  end
  private
  def by_method_object; end            <~ likely
end
Lookup.new.handler_for(ARGV[0])
=== opened.rb
class Opened
  private
  def from_another_file; end           <~ likely
end
=== opener.rb
Opened.new.__send__(ARGV[0])
"""


def found_in(workspace):
    rows = workspace.call("report.panoramic", sections=["unused"], all=True)["unused"]
    return {(row["file_path"], row["line"], row["certainty"]) for row in rows}


def test_what_is_reported_and_how_surely_in_files_as_windows_saves_them(tmp_path):
    notes = write_project(tmp_path, LANGUAGES)
    for path in {path for path, _, _ in notes}:
        (tmp_path / path).write_bytes(b"\xef\xbb\xbf" + (tmp_path / path).read_bytes().replace(b"\n", b"\r\n"))
    with Workspace(tmp_path) as workspace:
        assert found_in(workspace) == set(notes)


@pytest.mark.parametrize(("module", "limit"), [(unused, "MAX_SEARCHED"), (mentions, "MAX_BYTES")])
def test_nothing_is_sure_unless_all_the_text_was_searched(project, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    assert found_in(project("=== a.py\ndef _idle(): ...")) == {("a.py", 1, "unsure")}


def test_pictures_in_the_workspace_are_no_mention(project):
    workspace = project("=== a.py\ndef _idle(): ...")
    workspace.call("graph.view", out="view.html")
    for name in ("a.graphml", "a.dot", "a.md"):
        workspace.call("graph.export", level="symbols", out=name)
    assert found_in(workspace) == {("a.py", 1, "sure")}
