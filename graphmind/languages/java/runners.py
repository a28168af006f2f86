"""Builds the test commands for Java, Kotlin, Scala and Groovy, which go through Maven, Gradle or sbt."""

from __future__ import annotations

import posixpath
import re

from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    folders_above,
    quote,
    relative_path,
    selected_tests,
    unique,
)
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS

MAVEN, GRADLE, SBT = "maven", "gradle", "sbt"

_GRADLE_BUILD_FILES = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS_FILES = ("settings.gradle", "settings.gradle.kts")
# This matches the folder of a test source set, such as `src/test/` or `src/integrationTest/`.
_SOURCE_SET = re.compile(r"(?:^|/)src/(test|it|\w+Test)/")
_TEST_ANNOTATION = re.compile(r"@(?:[\w.]+\.)?(?:\w*Test|TestFactory|TestTemplate|Theory|Property|RunWith|Suite)\b")
_TEST_FILE_SUFFIX = re.compile(r"(?:Tests?|TestCase|Spec|Suite|IT)\.\w+$")
_ABSTRACT_TYPE = re.compile(r"^(?:public )?(?:abstract class|interface|@interface) ", re.MULTILINE)
# This matches Gradle settings that give a project a name other than its folder's.
_RENAMES_PROJECTS = re.compile(r"projectDir|(?<!rootProject)\.name\s*=")
# With these annotations, a test runs under a name that differs from its method's.
_RENAMING_ANNOTATION = re.compile(r"@(?:RunWith|ParameterizedClass|Factory)\b")


class Runners(Toolchain):
    families = ("java",)
    order = 5
    run_output = re.compile(r"(?:^|/)\.gradle(?:/|$)")
    configuration = re.compile(
        r"(?:^|/)(?:pom\.xml|[\w.-]*\.gradle(?:\.kts)?|gradle\.properties|[\w.]*\.sbt|gradle/.*)$"
    )
    black_box = re.compile(
        r"@(?:SpringBootTest|WebMvcTest|WebFluxTest|Data\w+Test|QuarkusTest|MicronautTest|ContextConfiguration)\b"
        r"|\bMockMvc\b|\bProcessBuilder\b|\bServiceLoader\b|\bClass\.forName\("
    )

    def is_test_file(self, file: File) -> bool:
        if file.role != "test" and not _SOURCE_SET.search(file.path):
            return False
        text = self.project.text(file.path)
        has_tests = bool(_TEST_ANNOTATION.search(text) or _TEST_FILE_SUFFIX.search(file.path))
        return has_tests and not _ABSTRACT_TYPE.search(text)

    def runner(self, path: str) -> Runner | None:
        project, module = self.project, self._module(path)
        if project.exists(module, "pom.xml"):
            return Runner(MAVEN, self._maven_root(module))
        if project.exists(module, "build.sbt"):
            return Runner(SBT, module)
        root = project.nearest(path, *_GRADLE_SETTINGS_FILES)
        if root is None and project.names(module).isdisjoint(_GRADLE_BUILD_FILES):
            return Runner("", "")
        if "/src/androidTest/" in f"/{path}":
            return None  # An instrumented Android test needs a device.
        # If a project's name cannot be derived from its folder, Gradle is started in the project's own folder.
        if root is None or _RENAMES_PROJECTS.search(self._gradle_settings(root)):
            return Runner(GRADLE, module)
        return Runner(GRADLE, root)

    def identify(self, test: Test) -> tuple[str, str]:
        if test.scope.kind not in CLASS_KINDS:
            return super().identify(test)
        return "junit", quote(f"{_binary_name(test.scope)}#{test.node.name}")

    def identify_file(self, path: str) -> str:
        return quote(",".join(self.class_names(path)))

    def is_selectable(self, test: Test) -> bool:
        path = self.path_of(test)
        is_plain_top_level_test = test.node.decorators == "Test" and "." not in test.scope.label
        return (
            is_plain_top_level_test
            and path.endswith(".java")
            and not _RENAMING_ANNOTATION.search(self.project.text(path))
        )

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        if runner.name == MAVEN:
            return [
                Command(runner.folder, [*self._program(runner), "test", *self._surefire_options(runner, selection)])
            ]
        if runner.name != GRADLE:
            return self.run_all(runner)
        filters: dict[str, list[str]] = {}
        for path, tests in selection.items():
            names = [f"{_binary_name(test.scope)}.{test.node.name}" for test in tests]
            names = names or [f"*{name}*" for name in self.class_names(path)]
            task_filters = filters.setdefault(self._gradle_task(runner, path), [])
            for name in names:
                task_filters += ["--tests", name]
        words = [word for task, options in filters.items() for word in (task, *options)]
        return [Command(runner.folder, [*self._program(runner), *words])]

    def run_all(self, runner: Runner) -> list[Command]:
        paths = self.suites.get(runner, [])
        if runner.name == MAVEN:
            goal = "verify" if any(path.endswith("IT.java") for path in paths) else "test"
            return [Command(runner.folder, [*self._program(runner), goal])]
        if runner.name == GRADLE:
            return [
                Command(
                    runner.folder, [*self._program(runner), *unique(self._gradle_task(runner, path) for path in paths)]
                )
            ]
        if runner.name == SBT:
            return [Command(runner.folder, ["sbt", "test"])]
        raise NoRunnerError("no pom.xml, build.gradle or build.sbt says how to run the JVM tests")

    def _surefire_options(self, runner: Runner, selection: Selection) -> list[str]:
        methods: dict[str, list[str]] = {}
        for test in selected_tests(selection):
            methods.setdefault(test.scope.name, []).append(test.node.name)
        names = [f"{name}#{'+'.join(tests)}" for name, tests in methods.items()]
        # The star matches nested classes too.
        names = names or unique(f"{name}*" for path in selection for name in self.class_names(path))
        options = [f"-Dtest={','.join(names)}"]
        if self._maven_modules(runner.folder):
            # With `-am`, Maven also builds the dependencies of the selected modules. Those dependencies have no
            # matching tests, so Maven is told not to fail for that reason.
            modules = unique(relative_path(self._module(path), runner.folder) for path in selection)
            options += ["-pl", ",".join(modules), "-am", "-Dsurefire.failIfNoSpecifiedTests=false"]
            options.append("-DfailIfNoTests=false")
        return options

    def _maven_root(self, module: str) -> str:
        """Returns the folder of the outermost Maven project that includes a module, directly or indirectly."""
        root = module
        for folder in folders_above(module):
            if relative_path(root, folder) in map(posixpath.normpath, self._maven_modules(folder)):
                root = folder
        return root

    def _maven_modules(self, folder: str) -> list[str]:
        pom = self.project.manifest(folder, "pom.xml")
        return [*pom.get("modules", ()), *pom.get("profile_modules", ())]

    def _gradle_settings(self, folder: str) -> str:
        return "".join(self.project.text(folder, name) for name in _GRADLE_SETTINGS_FILES)

    def _module(self, path: str) -> str:
        """Returns the folder of the Maven module, or of the Gradle or sbt project, that holds a file."""
        nearest = (
            self.project.nearest(path, "pom.xml", "build.sbt", *_GRADLE_BUILD_FILES, *_GRADLE_SETTINGS_FILES) or ""
        )
        source_set = _SOURCE_SET.search(path)
        # A Gradle subproject may have no build file of its own, so the folder above `src/` is tried too.
        if source_set and self.project.names(nearest).isdisjoint(("pom.xml", "build.sbt")):
            folder = path[: source_set.start()]
            if len(folder) > len(nearest) and posixpath.basename(folder) in self._gradle_settings(nearest):
                return folder
        return nearest

    def _gradle_task(self, runner: Runner, path: str) -> str:
        module, source_set = self._module(path), _SOURCE_SET.search(path)
        task = source_set[1] if source_set else "test"
        if any(re.search(r"^android\s*\{", self.project.text(module, name), re.M) for name in _GRADLE_BUILD_FILES):
            task = "testDebugUnitTest"
        elif task == "commonTest":
            task = "jvmTest"
        if module != runner.folder:
            return f":{relative_path(module, runner.folder).replace('/', ':')}:{task}"
        # At the root, a task name without a colon would run that task in every project.
        return task if self.project.names(module).isdisjoint(_GRADLE_SETTINGS_FILES) else f":{task}"

    def _program(self, runner: Runner) -> list[str]:
        wrapper, program = ("mvnw", "mvn") if runner.name == MAVEN else ("gradlew", "gradle")
        folder = self.project.nearest(posixpath.join(runner.folder, wrapper), wrapper)
        return [program if folder is None else f"{relative_path(folder, runner.folder)}/{wrapper}"]


def _binary_name(class_: Node) -> str:
    """Returns a class's name as the JVM writes it, such as `shop.Cart$Item` for a nested class."""
    return class_.qualified_name.removesuffix(class_.label) + class_.label.replace(".", "$")
