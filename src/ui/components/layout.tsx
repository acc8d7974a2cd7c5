import type { Child, FC, PropsWithChildren } from "hono/jsx";
import type { Scope } from "../../api/keys.ts";
import { type Caller, may } from "../../core/caller.ts";
import type { View } from "../page.tsx";

const SECTIONS: { name: string; href: string; paths: RegExp; scopes: Scope[] }[] = [
  { name: "Overview", href: "/", paths: /^\/$/, scopes: ["read"] },
  { name: "Evaluations", href: "/evaluations", paths: /^\/evaluat/, scopes: ["read", "evaluate"] },
  { name: "Rubrics", href: "/rubrics", paths: /^\/(rubrics|editor)/, scopes: ["read"] },
  { name: "Review", href: "/review", paths: /^\/review/, scopes: ["review"] },
  { name: "Suites", href: "/suites", paths: /^\/suites/, scopes: ["read", "evaluate"] },
  { name: "Runs", href: "/runs", paths: /^\/runs/, scopes: ["read", "evaluate"] },
  { name: "Batches", href: "/batches", paths: /^\/batches/, scopes: ["read", "evaluate"] },
  { name: "Settings", href: "/settings/models", paths: /^\/settings/, scopes: ["admin"] },
];

/** The first section that the caller may see. */
export function homeOf(caller: Caller): string {
  return SECTIONS.find(({ scopes }) => may(caller, ...scopes))?.href ?? "/sign-in";
}

const current = (isCurrent: boolean): "page" | undefined => (isCurrent ? "page" : undefined);

interface Frame {
  view: View;
  caller?: Caller;
  path: string;
  assets: string;
  done?: string;
}

export const Layout: FC<Frame> = ({ view, caller, path, assets, done }) => (
  <html lang="en">
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{`${view.title} · Assay`}</title>
      <link rel="icon" href={`/assets/icon.svg?v=${assets}`} />
      <link rel="stylesheet" href={`/assets/assay.css?v=${assets}`} />
      <script type="module" src={`/assets/pages.js?v=${assets}`} />
      {view.script && <script type="module" src={`/assets/${view.script}?v=${assets}`} />}
    </head>
    <body>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header class="bar">
        <a class="brand" href="/">
          <img src={`/assets/icon.svg?v=${assets}`} alt="" width="22" height="22" />
          Assay
        </a>
        <nav aria-label="Sections">
          {SECTIONS.filter(({ scopes }) => caller && may(caller, ...scopes)).map((section) => (
            <a href={section.href} aria-current={current(section.paths.test(path))}>
              {section.name}
            </a>
          ))}
          <a href="/docs" aria-current={current(path === "/docs")}>
            API
          </a>
        </nav>
        {caller && (
          <form class="account" method="post" action="/sign-out">
            <span class="clip muted">{caller.name}</span>
            <button type="submit" class="quiet">
              Sign out
            </button>
          </form>
        )}
      </header>
      <main id="main">
        {done && (
          <p class="notice good" role="status">
            {done}
          </p>
        )}
        {view.body}
      </main>
    </body>
  </html>
);

type Crumb = [name: string, href: string];

/** A page's title. Its children are the page's actions. */
export const Heading: FC<PropsWithChildren<{ title: Child; lead?: Child; under?: Crumb }>> = ({
  title,
  lead,
  under,
  children,
}) => (
  <div class="heading">
    <div>
      {under && (
        <a class="crumb" href={under[1]}>
          {under[0]}
        </a>
      )}
      <h1>{title}</h1>
      {lead && <p class="muted">{lead}</p>}
    </div>
    {children && <div class="row">{children}</div>}
  </div>
);

export const Tabs: FC<{ label: string; tabs: Crumb[]; active: string; small?: boolean }> = ({
  label,
  tabs,
  active,
  small,
}) => (
  <nav class={small ? "segments" : "tabs"} aria-label={label}>
    {tabs.map(([name, href]) => (
      <a href={href} aria-current={current(name === active)}>
        {name}
      </a>
    ))}
  </nav>
);

export const Card: FC<PropsWithChildren<{ title?: Child; aside?: Child }>> = ({
  title,
  aside,
  children,
}) => (
  <section class="card">
    {title && (
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
    )}
    {children}
  </section>
);
