from shop.order import Order

PRICES = {"teapot": 3000, "sencha": 1250, "cup": 749}


def checkout(names):
    return Order(tuple((name, PRICES[name]) for name in names))
