/** Each series of a scrape, by its name and labels as they are written there. */
export async function scrape(url: string): Promise<Record<string, number>> {
  const response = await fetch(`${url}/metrics`);
  if (!response.ok) throw new Error(`/metrics answered ${response.status}`);
  const samples = (await response.text()).matchAll(/^([^#\s]\S*) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}

/** Gives a function that tells how much each series has grown since now. */
export async function growthAt(url: string) {
  const before = await scrape(url);
  return async () => {
    const after = Object.entries(await scrape(url));
    return Object.fromEntries(after.map(([series, value]) => [series, value - (before[series] ?? 0)]));
  };
}

/** The address that HEADGATE_METRICS_PORT gave a process. */
export async function metricsUrlOf(process): Promise<string> {
  return (await process.prints(/Metrics: +(\S+)\/metrics/))[1];
}
