import { defineConfig } from "vite";

const GENERATED = "Generated from services/gateway/web by `npm run build`. Do not edit.";

export default defineConfig({
  build: {
    outDir: "../keyclip_gateway/page",
    emptyOutDir: true,
    // The page's Content-Security-Policy allows no data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: "assets/licenses.txt" },
    rolldownOptions: {
      // Libraries say "use client" for servers that render React. There is none here.
      checks: { moduleLevelDirective: false },
      output: { postBanner: `/* ${GENERATED} Licences of what is bundled: licenses.txt */` },
    },
  },
  plugins: [
    {
      name: "mark-as-generated",
      transformIndexHtml: (html) => html.replace("<html", `<!-- ${GENERATED} -->\n<html`),
    },
  ],
  // Without keys, the gateway wants Host and Origin to agree.
  server: { proxy: { "/v1": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
});
