# Every metric, with intervals. peers/rates.py computes four of them, without.
title: Ready-made scores
about: {simulated: true}
data: {path: simulated.csv}
outcomes:
  - column: event
favorable_prediction: positive
groups:
  - {column: race, privileged: White}
  - {column: sex, privileged: Male}
models:
  - {name: Score, type: score, column: risk, probability: true, threshold: 0.1}
policy:
  - {metric: eod, min: -0.05, max: 0.05}
