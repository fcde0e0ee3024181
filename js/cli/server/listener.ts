// An HTTP server that stops without losing a request that it has accepted.
import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, Server as TcpServer, type Socket } from "node:net";
import { setImmediate, setTimeout } from "node:timers/promises";
import { Arrivals } from "./arrivals.js";

/** Longer than proxies keep an idle connection, so that it never closes under a new request. */
const KEEP_ALIVE_MS = 75_000;
/** Time for a request that is already on its way to arrive. */
const LINGER_MS = 250;
/** Past the backlog a connection is tried again a second later, which is too late for a health check. */
const BACKLOG = 4096;

export class Listener {
  readonly #server: Server;
  readonly #unanswered = new Set<ServerResponse>();
  readonly #arrivals = new Arrivals();
  #isStopping = false;

  constructor(handle: RequestListener) {
    this.#server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
      this.#unanswered.add(response);
      response.once("close", () => this.#unanswered.delete(response));
      if (this.#isStopping) response.shouldKeepAlive = false;
      if (request.method === "GET") handle(request, response);
      else this.#arrivals.schedule(request.socket, () => handle(request, response));
    }).on("connection", (socket) => {
      this.#arrivals.add(socket);
      socket.once("close", () => this.#closePipelined(socket));
    });
  }

  /** Node closes only the response that has the socket, and not those that wait behind it. */
  #closePipelined(socket: Socket): void {
    for (const response of this.#unanswered) {
      if (!response.socket && response.req.socket === socket) response.emit("close");
    }
  }

  /** Resolves to the server's URL. */
  async listen(port: number, host: string): Promise<string> {
    await once(this.#server.listen(port, host, BACKLOG), "listening");
    const { address, family, port: given } = this.#server.address() as AddressInfo;
    return `http://${family === "IPv6" ? `[${address}]` : address}:${given}`;
  }

  /** Resolves to the number of requests that were still unanswered at the deadline. */
  async stop(deadline: number): Promise<number> {
    this.#isStopping = true;
    for (const response of this.#unanswered) response.shouldKeepAlive = false;
    await this.#acceptBacklog(Math.min(deadline, performance.now() + LINGER_MS));
    // HTTP's own `close` would also drop idle connections, and answers that are still being sent.
    TcpServer.prototype.close.call(this.#server);
    do await setTimeout(Math.max(Math.min(LINGER_MS, deadline - performance.now()), 1));
    while (this.#unanswered.size > 0 && performance.now() < deadline);
    const dropped = this.#unanswered.size;
    this.#server.closeAllConnections();
    return dropped;
  }

  /** Closing resets what the kernel has accepted and Node has not, and Node takes one at a turn. */
  async #acceptBacklog(deadline: number): Promise<void> {
    let before = -1;
    await setImmediate();
    while (before !== this.#arrivals.count && performance.now() < deadline) {
      before = this.#arrivals.count;
      await setImmediate();
    }
  }
}
