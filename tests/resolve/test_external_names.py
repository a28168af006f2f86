"""A call or base outside the workspace is stored with its qualified name."""

import re

import pytest

from graphmind.store.schema import Edge
from tests.resolve.in_memory import MemorySources

# Each case maps paths to texts. `=> kind name` in a comment lists an external edge of that line, and `?` is no name.
CASES = {
    "python": {
        "shop/__init__.py": "",
        "shop/compat.py": "from django.db import models as orm\nfrom django.db.models import ForeignKey as Key\n",
        "shop/models.py": """
import os.path as paths
from pathlib import Path
from unittest import TestCase
from requests import get
from other import Mixin
from shop import compat
from shop.compat import Key, orm
Base = orm.Model
class Order(orm.Model):  # => extends django.db.models.Model
    buyer = Key()  # => calls django.db.models.ForeignKey
    total = compat.orm.IntegerField()  # => calls django.db.models.IntegerField
class Item(Base):  # => extends django.db.models.Model
    pass
class Failure(Exception):  # => extends Exception
    pass
class Check(TestCase):  # => extends unittest.TestCase
    def test(self, path: Path):
        self.fail()  # => calls unittest.TestCase.fail
        parent = super()  # => calls super
        parent.setUp()  # => calls unittest.TestCase.setUp
        paths.join()  # => calls os.path.join
        path.exists()  # => calls pathlib.Path.exists
        len(path)  # => calls len
        get()  # => calls requests.get
class Mixed(
    Mixin,  # => extends other.Mixin
    Check,
):
    def test(self):
        self.fail()  # => calls ?
""",
    },
    "typescript": {
        "src/barrel.ts": "export { Router as Routes } from 'express';\nexport * from 'typeorm';\n",
        "src/app.ts": """
import { Routes, BaseEntity } from './barrel';
import * as fs from 'node:fs';
import axios from 'axios';
import { useState, Component } from 'react';
import type { OnInit } from '@angular/core';
Routes();  // => calls express.Router
fs.promises.readFile('a');  // => calls fs.promises.readFile
axios.get('a');  // => calls axios.get
useState(1);  // => calls react.useState
JSON.stringify(1);  // => calls JSON.stringify
class User extends BaseEntity {  // => extends typeorm.BaseEntity
  keep() { this.save(); }  // => calls typeorm.BaseEntity.save
}
class Page implements OnInit {}  // => implements @angular/core.OnInit
""",
        "src/old.js": """
const { join } = require('path');
const os = require('os');
function home() {
  join('a');  // => calls path.join
  os.homedir();  // => calls os.homedir
}
module.exports = home;
""",
    },
    "go": {
        "main.go": """
package main
import ("fmt"; web "net/http"; "strings"; "github.com/gin-gonic/gin")
func main(text *strings.Builder, engine *gin.Engine) {
    fmt.Println()  // => calls fmt.Println
    web.Get("")  // => calls net/http.Get
    text.WriteString("")  // => calls strings.Builder.WriteString
    engine.Run()  // => calls github.com/gin-gonic/gin.Engine.Run
}
"""
    },
    "rust": {
        "src/lib.rs": """
use std::collections::HashMap as Map;
mod compat { pub use serde_json::from_str as parse; }
trait Shape: Clone {}  // => extends std::clone::Clone
fn run(text: String) {
    Vec::new();  // => calls std::vec::Vec::new
    Map::new();  // => calls std::collections::HashMap::new
    std::fs::read("");  // => calls std::fs::read
    compat::parse("");  // => calls serde_json::from_str
    text.push('a');  // => calls std::string::String::push
}
"""
    },
    "java": {
        "App.java": """
import java.util.List;
import org.slf4j.Logger;
import javax.servlet.http.HttpServlet;
class App extends HttpServlet  // => extends javax.servlet.http.HttpServlet
    implements Runnable {  // => implements java.lang.Runnable
  void run(List<String> names, Logger log) {
    names.get(0);  // => calls java.util.List.get
    log.info("");  // => calls org.slf4j.Logger.info
  }
}
"""
    },
    "csharp": {
        "App.cs": """
using System.IO;
using Json = Newtonsoft.Json.JsonConvert;
class App : Microsoft.AspNetCore.Mvc.Controller {  // => extends Microsoft.AspNetCore.Mvc.Controller
  void Run() {
    Path.Combine("a", "b");  // => calls System.IO.Path.Combine
    Json.SerializeObject(1);  // => calls Newtonsoft.Json.JsonConvert.SerializeObject
  }
}
"""
    },
    "php": {
        "App.php": """<?php
namespace App;
use PHPUnit\\Framework\\TestCase as Base;
class Check extends Base {  // => extends phpunit\\framework\\testcase
  function run() {
    $this->assertTrue(1);  // => calls phpunit\\framework\\testcase::asserttrue
    strlen('');  // => calls strlen
  }
}
"""
    },
    "ruby": {
        "app.rb": """
class User < ActiveRecord::Base  # => extends ActiveRecord::Base
  def self.load
    Net::HTTP.get('a')  # => calls Net::HTTP.get
  end
end
"""
    },
    "cpp": {
        "app.cc": """
class Check : public testing::Test {};  // => extends testing::Test
void run(const std::vector<int>* numbers) {
  numbers->size();  // => calls std::vector::size
  printf("");  // => calls printf
}
"""
    },
}


@pytest.mark.parametrize("language", CASES)
def test_an_external_use_has_its_qualified_name(language):
    files = CASES[language]
    expected = {
        (path, number, *match.groups())
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (match := re.search(r" => (\w+) (\S+)$", line))
    }
    stored = {
        (path, edge.line, edge.kind, edge.external_name or "?")
        for path, result in MemorySources(files).resolve().items()
        for edge in map(Edge._make, result.edges)
        if edge.resolution == "external"
    }
    assert sorted(stored) == sorted(expected)


def test_an_external_trait_of_a_rust_type_is_an_edge():
    text = """
#[derive(Clone, Parser)]
struct Point;
impl std::fmt::Display for Point {}
impl serde::Serialize for Point {}
impl serde::Serialize for other::Line {}
"""
    sources = MemorySources({"lib.rs": text})
    point = next(outline.id for outline in sources.extractions["lib.rs"].outlines if outline.name == "Point")
    edges = map(Edge._make, sources.resolve()["lib.rs"].edges)
    stored = [(edge.source, edge.external_name) for edge in edges if edge.kind == "implements"]
    assert stored == [
        (point, name) for name in ("std::clone::Clone", "std::fmt::Display", "Parser", "serde::Serialize")
    ]
