/** A server that asks the simulator once for each request and answers from memory after that, so that it takes no time. */
import { once } from "node:events";
import { createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

type Answer = { head: IncomingMessage; body: Buffer };

export class Recording {
  /** After this is set, a request that was not recorded fails. */
  isSealed = false;
  served = 0;
  private readonly answers = new Map<string, Promise<Answer>>();

  private readonly server = createServer(async (incoming, response) => {
    const body = await buffer(incoming);
    const key = `${incoming.method} ${incoming.url} ${body}`;
    if (!this.isSealed && !this.answers.has(key)) this.answers.set(key, this.forward(incoming, body));
    const answer = await this.answers.get(key);
    this.served++;
    if (answer) response.writeHead(answer.head.statusCode ?? 500, answer.head.headers).end(answer.body);
    else response.writeHead(400).end("This request was not recorded");
  });

  private constructor(private readonly origin: string) {}

  static async of(origin: string): Promise<Recording> {
    const recording = new Recording(origin);
    await once(recording.server.listen(0, "127.0.0.1"), "listening");
    return recording;
  }

  /** The variables that send a client here. */
  get env() {
    const url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return { GITHUB_API_URL: url, GITHUB_GRAPHQL_URL: `${url}/graphql` };
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async forward({ url, method, headers }: IncomingMessage, body: Buffer): Promise<Answer> {
    const [head] = await once(request(this.origin + url, { method, headers }).end(body), "response");
    return { head, body: await buffer(head) };
  }
}
