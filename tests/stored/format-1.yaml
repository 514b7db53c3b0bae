title: A stored audit
about: {simulated: true}
data: {path: simulated.csv}
outcomes: [{column: event}]
favorable_prediction: positive
groups: [{column: sex, privileged: Male}]
features: [age, lab, sex]
models: [{name: LR, type: logistic_regression, search: {C: [0.1, 1]}}]
mitigations: [reweighing]
evaluation: {splits: 3}
analyses: {top_risk: {share: 0.2}, odds_ratio: {adjust_for: [age]}}
policy: [{metric: eod, min: -0.1, max: 0.1}]
report: {frameworks: [tripod_ai]}
