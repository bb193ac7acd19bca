// The service worker. It caches nothing, so that no chat is left behind on a device.

const AWAY = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Wick</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<script>setTimeout(() => location.reload(), 3000)</script>
<body style="font: 1rem/1.6 system-ui; text-align: center; padding: 30vh 1.5rem 0">
<h1 style="font-size: 1.4rem">Wick is out of reach</h1>
<p>What you typed is kept. This page tries again by itself.</p>`;

addEventListener("install", () => skipWaiting());

addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || new URL(event.request.url).pathname !== "/") return;
  const away = () => new Response(AWAY, { headers: { "Content-Type": "text/html" } });
  event.respondWith(fetch(event.request).catch(away));
});

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(
    clients
      .matchAll({ type: "window", includeUncontrolled: true })
      .then(([tab]) => (tab ? tab.focus() : clients.openWindow(event.notification.data))),
  );
});
