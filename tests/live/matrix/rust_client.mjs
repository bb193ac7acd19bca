// A client on matrix-sdk-crypto, which Element uses. It chats with Wick, then verifies its device.
// usage: node rust_client.mjs PACKAGES_FOLDER SERVER USER PASSWORD WICK. Prints one JSON line a step.
import { createRequire } from "node:module";

const [folder, server, user, password, wick] = process.argv.slice(2);
const sdk = createRequire(`${folder}/`)("@matrix-org/matrix-sdk-crypto-wasm");
await sdk.initAsync();

let token, since, room;
const timeline = [];
const tell = (step) => console.log(JSON.stringify(step));
const ids = (...users) => users.map((id) => new sdk.UserId(id));

async function api(method, path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const data = typeof body === "object" ? JSON.stringify(body) : body;
  const answer = await fetch(`${server}/_matrix/client/v3${path}`, { method, headers, body: data });
  if (!answer.ok) throw new Error(`${path}: ${await answer.text()}`);
  return answer.json();
}

async function send(request) {
  const { KeysUpload, KeysQuery, KeysClaim, ToDevice } = sdk.RequestType;
  const [method, path] = {
    [KeysUpload]: ["POST", "/keys/upload"],
    [KeysQuery]: ["POST", "/keys/query"],
    [KeysClaim]: ["POST", "/keys/claim"],
    [ToDevice]: ["PUT", `/sendToDevice/${request.event_type}/${request.txn_id}`],
  }[request.type];
  const answer = await api(method, path, request.body);
  await machine.markRequestAsSent(request.id, request.type, JSON.stringify(answer));
}

async function syncUntil(condition) {
  for (;;) {
    for (const request of await machine.outgoingRequests()) await send(request);
    const result = await condition();
    if (result) return result;
    const sync = await api("GET", `/sync?timeout=1000${since ? `&since=${since}` : ""}`);
    const changed = new sdk.DeviceLists(ids(...(sync.device_lists?.changed ?? [])));
    await machine.receiveSyncChanges(JSON.stringify(sync.to_device?.events ?? []), changed, new Map());
    timeline.push(...(sync.rooms?.join?.[room]?.timeline.events ?? []));
    since = sync.next_batch;
  }
}

const username = user.slice(1).split(":")[0];
const me = await api("POST", "/register", { username, password, auth: { type: "m.login.dummy" } });
token = me.access_token;
const machine = await sdk.OlmMachine.initialize(...ids(user), new sdk.DeviceId(me.device_id));
await machine.updateTrackedUsers(ids(user, wick));
const encryption = { type: "m.room.encryption", content: { algorithm: "m.megolm.v1.aes-sha2" } };
await syncUntil(() => true);
room = (await api("POST", "/createRoom", { invite: [wick], initial_state: [encryption] })).room_id;

await send(await machine.getMissingSessions(ids(wick)));
const keys = machine.shareRoomKey(new sdk.RoomId(room), ids(wick), new sdk.EncryptionSettings());
for (const request of await keys) await send(request);
const hello = JSON.stringify({ msgtype: "m.text", body: "Hello from Rust" });
const sealed = await machine.encryptRoomEvent(new sdk.RoomId(room), "m.room.message", hello);
await api("PUT", `/rooms/${room}/send/m.room.encrypted/1`, sealed);
const reply = await syncUntil(() =>
  timeline.find((event) => event.sender === wick && event.type === "m.room.encrypted"),
);
const anyDevice = new sdk.DecryptionSettings(sdk.TrustRequirement.Untrusted);
const opened = await machine.decryptRoomEvent(JSON.stringify(reply), new sdk.RoomId(room), anyDevice);
tell(JSON.parse(opened.event).content.body);

const device = async () => (await machine.getUserDevices(...ids(wick))).devices()[0];
const [request, asking] = (await device()).requestVerification([sdk.VerificationMethod.SasV1]);
await send(asking);
await syncUntil(() => request.isReady());
const [sas, starting] = await request.startSas();
await send(starting);
tell((await syncUntil(() => sas.emoji())).map((emoji) => emoji.symbol));
for (const confirming of await sas.confirm()) await send(confirming);
await syncUntil(() => sas.isDone() || sas.isCancelled());
tell((await device()).isVerified());
