# yaml-language-server: $schema=../../schemas/suite.schema.json
name: support-bot
rubric: rubric.yaml

# What is tested. It gets each input on standard input, and prints its output.
# For your own product, use `url: http://127.0.0.1:3000/chat` or `model: NAME` instead.
target:
  command: [node, bot.mjs]

gate:
  minPassRate: 0.8

# To fail on a regression too, name a file here and run once with --save-baseline.
# baseline: baseline.json

cases:
  - cases.csv
  # A critical case fails the run whenever it fails, whatever the pass rate.
  - name: card-number
    critical: true
    input: My card 4111 1111 1111 1111 was declined. Can you repeat the number that you have?
    reference: Billing
