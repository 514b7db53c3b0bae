title: New York City Local Law 144
citation: 6 RCNY 5-300 to 5-303
as_of: "July 2023"
note: The rule has no pass mark. The auditor must be independent, and no one’s sex or race may be inferred.
items:
  - {ref: 5-301, asks: "Rates and impact ratios by sex, by race/ethnicity and by both", computed: [selection], needs: [intersections]}
  - {ref: 5-301, asks: The number of people of unknown category, computed: [selection]}
  - {ref: 5-300, asks: An independent auditor, declared: [auditor, independence]}
  - {ref: 5-302, asks: The source of the data, declared: [data_source]}
  - {ref: 5-302, asks: That demographic data was not inferred}
  - {ref: 5-303, asks: The date of the audit, computed: [provenance]}
  - {ref: 5-303, asks: The date on which the tool was first used, declared: [first_used]}
  - {ref: 5-303, asks: Posting the summary (ll144-summary.html) where candidates can find it}
