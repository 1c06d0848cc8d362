// Answers every request on one subject with fixed text: bare NATS, from a process of its own as a supervisor is.
import { connect } from 'nats';

const [servers, subject, text] = process.argv.slice(2);
const reply = Buffer.from(text);
const connection = await connect({ servers });
connection.subscribe(subject, { callback: (_, message) => message.respond(reply) });
await connection.flush();
process.on('disconnect', () => process.exit(0)).send('listening');
