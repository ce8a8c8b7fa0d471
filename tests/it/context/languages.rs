//! One small file in each language, and its exact outline.

use crate::support::Repo;

#[track_caller]
fn assert_outline(name: &str, source: &str, expected: &str) {
    let repo = Repo::without_git();
    repo.write(name, source.trim_start());
    let outline = repo.click(&["outline", name]).ok().stdout;
    assert_eq!(outline.split_once('\n').unwrap().1, expected.trim_start(), "\n{outline}");
}

#[test]
fn typescript() {
    let source = r#"
import { a } from "./a";
/** A shape. */
export interface Shape {
  area(): number;
}
@sealed
export class Box<T> extends Base {
  size = 1;
  async open(
    force: boolean, // why
  ): Promise<T> {
    const local = 1;
  }
}
export const twice = (n: number) => {
  return n * 2;
};
export type Id = string;
describe("boxes", () => {
  it("open", () => {});
});
"#;
    let expected = r#"
imports ./a
2-5 export interface Shape
 4 area(): number
6-14 export class Box<T> extends Base
 8 size = 1
 9-13 async open(force: boolean): Promise<T>
15-17 export const twice = (n: number) =>
18 export type Id = string
19-21 describe("boxes")
 20 it("open")
"#;
    assert_outline("a.ts", source, expected);
}

#[test]
fn tsx() {
    let source = "
export const Row = memo(({ id }: Props) => {
  const onClick = () => open(id);
  return <li onClick={onClick} />;
});
export default function App() {
  return <Row id={1} />;
}
";
    let expected = "
1-4 export const Row = memo(({ id }: Props) =>
 2 const onClick = () =>
5-7 export default function App()
";
    assert_outline("a.tsx", source, expected);
}

#[test]
fn javascript() {
    let source = r#"
const fs = require("fs");
(function () {
  function Queue() {}
  Queue.prototype.push = function (item) {};
})();
module.exports = {
  create(context) {},
};
"#;
    let expected = "
imports fs
3 function Queue()
4 Queue.prototype.push = function (item)
6-8 module.exports
 7 create(context)
";
    assert_outline("a.js", source, expected);
}

#[test]
fn python() {
    let source = "
import os.path as p
from . import b
LIMIT = 3
class A(Base):
    @property
    async def size(self,
                   unit: str) -> int:
        local = 1
        def inner(): pass
";
    let expected = "
imports os.path, .
3 LIMIT = 3
4-9 class A(Base)
 5-9 async def size(self, unit: str) -> int
  9 def inner()
";
    assert_outline("a.py", source, expected);
}

#[test]
fn rust() {
    let source = "
use std::{fmt, io};
/// A point.
#[derive(Debug)]
pub struct Point {
    x: i32,
}
impl<T> From<T> for Point {
    fn from(_: T) -> Self {
        todo!()
    }
}
";
    let expected = "
imports std
2-6 pub struct Point
 5 x: i32
7-11 impl<T> From<T> for Point
 8-10 fn from(_: T) -> Self
";
    assert_outline("a.rs", source, expected);
}

#[test]
fn go() {
    let source = r#"
package a
import "net/http"
type Server struct {
	Port int
}
// Start listens.
func (s *Server) Start() error {
	var local int
}
"#;
    let expected = "
imports net/http
3-5 type Server struct
 4 Port int
6-9 func (s *Server) Start() error
";
    assert_outline("a.go", source, expected);
}

#[test]
fn java() {
    let source = "
import java.util.List;
@Entity
public class A implements B {
    private int size;
    @Override
    public List<String> names(int max) throws E {
        int local = 1;
    }
    record Pair(int a, int b) {}
}
";
    let expected = "
imports java.util.List
2-10 public class A implements B
 4 private int size
 5-8 public List<String> names(int max) throws E
 9 record Pair(int a, int b)
";
    assert_outline("A.java", source, expected);
}

#[test]
fn c_with_macros_and_conditionals() {
    let source = "
#include <stdio.h>
typedef struct {
    int x;
} point;
LIB_API int parse(const char *text) __nonnull((1));
static char *name(int id) {
#ifdef WIDE
    if (id > 9) {
#else
    if (id > 1) {
#endif
    }
}
int last(void) {}
";
    let expected = "
imports stdio.h
2-4 typedef struct point
 3 int x
5 int parse(const char *text)
6-13 static char *name(int id)
14 int last(void)
";
    assert_outline("a.c", source, expected);
}

#[test]
fn cpp() {
    let source = "
namespace geo {
template <typename T>
class GEO_EXPORT Box : public Base {
    Box(int size) : size_(size) {}
    T& get() const;
};
}
void geo::reset() {}
";
    let expected = "
1-7 namespace geo
 2-6 template <typename T> class Box : public Base
  4 Box(int size)
  5 T& get() const
8 void geo::reset()
";
    assert_outline("a.cpp", source, expected);
}

#[test]
fn csharp() {
    let source = "
using System.IO;
namespace App {
    public class A {
        public int Size { get; set; }
        [Obsolete]
        public async Task Run(int n) {
        }
    }
}
";
    let expected = "
imports System.IO
2-9 namespace App
 3-8 public class A
  4 public int Size
  5-7 public async Task Run(int n)
";
    assert_outline("A.cs", source, expected);
}

#[test]
fn markdown() {
    let source = "Title\n=====\n\n## Use\n```sh\n# no heading\n```\n### More\n## Limits\ntext\n";
    assert_outline("a.md", source, "1-10 # Title\n 4-8 ## Use\n  8 ### More\n 9-10 ## Limits\n");
}
