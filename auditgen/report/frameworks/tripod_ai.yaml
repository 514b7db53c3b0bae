title: TRIPOD+AI
citation: Collins et al., BMJ 2024;385:e078378
as_of: "April 2024"
note: The checklist has further items, on study design and open science, that an audit cannot answer.
items:
  - {ref: "11", asks: How missing data was handled, computed: [cohort, methods]}
  - {ref: 12e, asks: Measures of discrimination, computed: [performance], needs: [an outcome, scores that rank]}
  - {ref: 12e, asks: Measures of calibration and clinical utility, computed: [calibration], needs: [probabilities]}
  - {ref: "14", asks: The approach taken to fairness, computed: [gaps, methods]}
  - {ref: "15", asks: What the model puts out and how thresholds were set, computed: [scope]}
  - {ref: "16, 20c", asks: How the evaluation data differs from the development data, computed: [external]}
  - {ref: 20a, asks: The flow of participants, computed: [cohort]}
  - {ref: 20b, asks: The participants’ characteristics, computed: [cohort], needs: [features]}
  - {ref: "21", asks: The numbers of participants and events, computed: [performance], needs: [an outcome]}
  - {ref: 23a, asks: "Performance with intervals, also by subgroup", computed: [performance], needs: [an outcome]}
  - {ref: "26", asks: Limitations, computed: [limitations]}
