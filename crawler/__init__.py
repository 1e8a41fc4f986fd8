"""The Scrapy project: a spider a source, the URL queue and politeness."""
