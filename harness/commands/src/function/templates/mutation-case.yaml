arguments: [payments]
