"""Packs a built binary for PyPI and npm. Usage: assemble.py TARGET BUILD_FOLDER FOLDER"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME, VERSION = CRATE["name"], CRATE["version"]


class Platform(NamedTuple):
    """`os` and `cpu` are as Node names them."""

    os: str
    cpu: str
    wheel_tags: list[str]

    @property
    def package(self) -> str:
        return f"{NAME}-{self.os}-{self.cpu}"


def linux(cpu: str, machine: str) -> Platform:
    libraries = ("manylinux_2_17", "manylinux2014", "musllinux_1_1")
    return Platform("linux", cpu, [f"{library}_{machine}" for library in libraries])


WINDOWS = Platform("win32", "x64", ["win_amd64"])
PLATFORMS = {
    "x86_64-unknown-linux-musl": linux("x64", "x86_64"),
    "aarch64-unknown-linux-musl": linux("arm64", "aarch64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ["macosx_11_0_arm64"]),
    "x86_64-pc-windows-msvc": WINDOWS,
    "x86_64-pc-windows-gnu": WINDOWS,
}


def lay_out(folder: Path, files: dict[str, Path | str]) -> None:
    for name, source in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, Path):
            shutil.copy(source, path)
        else:
            path.write_bytes(source.encode())


def headers(fields: list[tuple[str, str]]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in fields)


def pack_wheel(platform: Platform, binary: Path, folder: Path) -> None:
    """The binary is the wheel's script, so no Python starts before it."""
    stem = f"{NAME.replace('-', '_')}-{VERSION}"
    metadata = [
        ("Metadata-Version", "2.4"),
        ("Name", NAME),
        ("Version", VERSION),
        ("Summary", CRATE["description"]),
        ("Keywords", ",".join(CRATE["keywords"])),
        ("License-Expression", CRATE["license"]),
        ("License-File", "LICENSE"),
        ("Description-Content-Type", "text/markdown"),
    ]
    wheel = [("Wheel-Version", "1.0"), ("Generator", NAME), ("Root-Is-Purelib", "false")]
    wheel += [("Tag", f"py3-none-{tag}") for tag in platform.wheel_tags]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    files: dict[str, Path | str] = {
        f"{stem}.data/scripts/{binary.name}": binary,
        f"{stem}.dist-info/METADATA": f"{headers(metadata)}\n{readme}",
        f"{stem}.dist-info/WHEEL": headers(wheel),
        f"{stem}.dist-info/licenses/LICENSE": ROOT / "LICENSE",
    }
    with tempfile.TemporaryDirectory() as staged:
        lay_out(Path(staged), files)
        subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", folder, staged], check=True)


def pack_npm(name: str, fields: dict[str, object], files: dict[str, Path | str], folder: Path) -> None:
    def as_published(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if entry.isdir() or entry.name.startswith("package/bin/") else 0o644
        return entry.replace(mode=mode, uid=0, gid=0, uname="", gname="", deep=False)

    manifest = {"name": name} | {key: CRATE[key] for key in ("version", "description", "license")} | fields
    files = files | {"package.json": json.dumps(manifest, indent=2), "LICENSE": ROOT / "LICENSE"}
    packed = folder / f"{name}-{VERSION}.tgz"
    with tempfile.TemporaryDirectory() as staged, tarfile.open(packed, "w:gz") as archive:
        lay_out(Path(staged), files)
        archive.add(staged, "package", filter=as_published)


def main(target: str, built: Path, folder: Path) -> None:
    if target not in PLATFORMS:
        sys.exit(f"there is no package for {target}; choose from {', '.join(PLATFORMS)}")
    platform = PLATFORMS[target]
    binary = built / ("click.exe" if platform is WINDOWS else "click")
    pack_wheel(platform, binary, folder)
    # npm installs only the optional package that fits the machine, and no script has to run.
    fit = {"os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    pack_npm(platform.package, fit, {f"bin/{binary.name}": binary}, folder)
    launcher = {
        "keywords": CRATE["keywords"],
        "bin": {"click": "bin/click.cjs"},
        "optionalDependencies": {each.package: VERSION for each in PLATFORMS.values()},
    }
    script = ROOT / ".ci/packaging/click.cjs"
    pack_npm(NAME, launcher, {"bin/click.cjs": script, "README.md": ROOT / "README.md"}, folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
