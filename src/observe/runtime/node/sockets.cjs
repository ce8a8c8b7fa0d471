// Tells of the addresses that this thread binds, contacts and looks up.
"use strict";

const { hostname } = require("node:os");

const { IS_WINDOWS, act, before, bindingOf, change, absolute, tell } = require("./channel.cjs");

/** Sockets are not told apart, so each counts as open for as long as its process runs. */
const SOCKET = 0;

/** @param {any} handle */
function tellOfPort(handle) {
  const own = { port: 0 };
  handle.getsockname(own);
  if (own.port) tell("bound", own.port);
}

/**
 * Nothing for a path.
 * @param {string} address
 */
function nameOf(address) {
  if (IS_WINDOWS) return address.slice("\\\\.\\".length).toLowerCase();
  return address.startsWith("\0") ? address.replaceAll("\0", "@") : undefined;
}

function install() {
  const [stream, datagram] = [bindingOf("tcp_wrap").TCP.prototype, bindingOf("udp_wrap").UDP.prototype];
  const [pipe, names] = [bindingOf("pipe_wrap").Pipe.prototype, bindingOf("cares_wrap")];
  for (const version of ["", "6"]) {
    // libuv has each stream reuse its address, but not on Windows.
    for (const [kind, how] of [
      [stream, IS_WINDOWS ? "" : "r"],
      [datagram, "d"],
    ]) {
      before(kind, `bind${version}`, ([host, port], handle) => {
        (port ? act : tell)("bind", host, port | 0, how);
        return () => tellOfPort(handle);
      });
    }
    before(stream, `connect${version}`, ([, host, port]) => tell("connect", SOCKET, host, port | 0));
    before(datagram, `connect${version}`, ([host, port]) => tell("connect", SOCKET, host, port | 0));
    before(datagram, `send${version}`, ([, , , port, host]) => host && tell("connect", SOCKET, host, port | 0));
  }
  before(pipe, "bind", ([address]) => {
    const name = nameOf(address);
    return name ? tell("bind-name", name) : change("bind-file", address);
  });
  before(pipe, "connect", ([, address]) => {
    const [name, file] = [nameOf(address), nameOf(address) ? undefined : absolute(address)];
    return name ? tell("connect-name", SOCKET, name) : file && act("connect-file", SOCKET, file);
  });
  before(names, "getaddrinfo", ([, host]) => host === hostname() || tell("lookup", host));
  for (const query of Object.getOwnPropertyNames(names.ChannelWrap.prototype)) {
    if (/^(query|getHostBy)/.test(query)) before(names.ChannelWrap.prototype, query, () => tell("lookup", "a name"));
  }
}

module.exports = { install };
