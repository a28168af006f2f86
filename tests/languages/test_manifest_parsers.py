import pytest

from graphmind.languages.registry import parse_manifest


@pytest.mark.parametrize(
    "text",
    [
        "packages:\n  - apps/*\n  - '!**/test'\n",
        "packages: [apps/*, '!**/test']\n",
        '"packages":\r\n- apps/*  # deployed\r\n# - old/*\r\n- "!**/test"\r\n',
        "list: &shared [apps/*, '!**/test']\npackages: *shared\n",
    ],
)
def test_every_spelling_of_a_yaml_list_is_read_alike(text):
    assert parse_manifest("pnpm-workspace.yaml", text)["packages"] == ["apps/*", "!**/test"]


def test_yaml_keeps_a_version_as_written_and_builds_no_object():
    document = parse_manifest("pubspec.yaml", "version: 1.10\nname: !!python/name:os.getcwd shop\n")
    assert document == {"version": "1.10", "name": "shop"}


def test_yaml_whose_aliases_multiply_is_refused():
    levels = [f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]" for level in range(12)]
    with pytest.raises(ValueError, match="over 200,000 values"):
        parse_manifest("pnpm-workspace.yaml", "\n".join(["a0: &a0 x", *levels]))


def test_a_project_file_opens_only_the_namespaces_of_its_plain_usings():
    text = """<Project><ItemGroup>
        <Using Include='Plain'></Using>
        <!-- <Using Include="Commented" /> -->
        <Using Include="Aliased" Alias="A" />
        <Using Include="Members"><Static>true</Static></Using>
    </ItemGroup></Project>"""
    assert parse_manifest("src/App.csproj", text)["Using"] == ["Plain"]


def test_a_pom_lists_its_modules_despite_comments_and_html_entities():
    text = """<project xmlns="http://maven.apache.org/POM/4.0.0">
        <description>Sm&oslash;r &amp; br&oslash;d</description>
        <modules><module> core </module><!-- <module>old</module> --></modules>
        <profiles><profile><modules><module>slow</module></modules></profile></profiles>
    </project>"""
    pom = parse_manifest("pom.xml", text)
    assert (pom["description"], pom["modules"], pom["profile_modules"]) == ("Smør & brød", ["core"], ["slow"])


def test_go_directives_are_grouped_by_verb():
    text = 'module "a/b"\nrequire (\n\tc v1\n\td v2 // indirect\n\t// e v3\n)\nreplace c => ../c\n'
    assert parse_manifest("go.mod", text) == {
        "module": [["a/b"]],
        "require": [["c", "v1"]],
        "indirect": [["d", "v2"]],
        "replace": [["c", "=>", "../c"]],
    }


@pytest.mark.parametrize("path", ["a.json", "a.toml", "a.yaml", "a.csproj", "pom.xml", "tsconfig.base"])
def test_a_malformed_manifest_raises_a_value_error(path):
    with pytest.raises(ValueError):
        parse_manifest(path, "{[")
