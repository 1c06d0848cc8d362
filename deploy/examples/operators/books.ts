// A whole operator from one schema. Each chapter of a Book is kept in a ConfigMap, which goes when the chapter does.
//   npx tsx books.ts crds | kubectl apply -f -      and likewise rbac and webhooks; see docs/shipping-an-operator.md
//   WEBHOOK_CERT_DIR=. npx tsx books.ts
import { ConfigMaps, createOperator, defineKind, dependent } from 'poolkeeper/kernel';
import { z } from 'zod';

const Chapter = z.object({ name: z.string().regex(/^[a-z0-9]{1,20}$/), text: z.string().max(10_000) });

const Books = defineKind('example.com/v1', 'Book', {
  plural: 'books',
  spec: z.object({
    language: z.enum(['en', 'fr', 'de']).default('en'),
    chapters: z
      .array(Chapter)
      .max(50)
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'two chapters have the same name'),
  }),
  status: z.object({ words: z.int() }),
  columns: [
    { name: 'Status', type: 'string', jsonPath: '.status.reason' },
    { name: 'Words', type: 'integer', jsonPath: '.status.words' },
  ],
});

const operator = createOperator('books.example.com');
const byLanguage = operator.index(Books, ({ spec }) => spec.language);

operator.onStartup(({ log }) => log.info('The library is opening'));

// Like every validating webhook, it also enforces the refinement above, which no CRD can hold.
operator.validate(Books, 'translation', ({ body, old, find, warn }) => {
  const { language } = body.spec;
  if (old && old.spec.language !== language) return 'a translation is a new Book';
  if (!old && find(byLanguage, language).length === 0) warn(`this is the first book in ${language}`);
});

operator.controller(Books).declare({
  kinds: [ConfigMaps],
  dependents: ({ name, body: { spec } }) =>
    spec.chapters.map((chapter) =>
      dependent(ConfigMaps, {
        name: `${name}-${chapter.name}`,
        applied: true,
        build: () => ({ data: { [`${spec.language}.txt`]: chapter.text } }),
      }),
    ),
  status: ({ body }) => ({ words: body.spec.chapters.flatMap(({ text }) => text.match(/\S+/g) ?? []).length }),
});

await operator.main({ leaderElection: true });
