description: Nothing from the contracts server is written to the website.

apps:
  contracts: { routes: contracts, classification: confidential }
  website: { routes: website, exposure: public }

rules:
  - id: never-publish
    source: { min_classification: confidential }
    destination: { exposure: public }
    action: block
